package io.wakeline.cdc.logger;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.internal.registration.Registrations;
import io.wakeline.cdc.logger.internal.requests.Request;
import io.wakeline.cdc.logger.internal.requests.RequestSender;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.spi.Deadline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Sends requests to the logger of a directory, from any thread or process, whether or not the logger is running. A
 * running logger applies each request between transactions. A call returns once its request is durable, and throws if
 * the request is refused.
 */
public final class LoggerControl {
    private final LogDirectory directory;
    private final Duration timeout;

    private LoggerControl(LogDirectory directory, Duration timeout) {
        this.directory = directory;
        this.timeout = timeout;
    }

    /** Returns a control for the log in this directory. No file is accessed until you call one of its methods. */
    public static LoggerControl of(Path directory) {
        return new LoggerControl(new LogDirectory(directory), Duration.ofMinutes(1));
    }

    /**
     * Returns a copy that waits this long for a busy logger. The default is one minute. A call that times out throws,
     * but its request stays queued.
     */
    public LoggerControl withTimeout(Duration time) {
        return new LoggerControl(directory, time);
    }

    /** Returns the registrations as of the log's last commit, with their tables and statuses. */
    public List<RegisteredTable> registrations() {
        return new Registrations(directory.requireCommit().manifest().registrations(), GroupDefinitions.none()).list();
    }

    /**
     * Adds a registration, or replaces the one with the same name. The change survives restarts, until the logger is
     * started with a new or changed definition of that name. A table whose column list changes is reloaded.
     */
    public void register(CaptureRegistration registration) {
        send(new Request.Register(registration));
    }

    /**
     * Starts capturing an inactive or suspended registration, and loads its table again. The name may contain
     * {@code *}.
     */
    public void activate(String registration) {
        send(new Request.Move(registration, CaptureRegistration.Status.ACTIVE));
    }

    /**
     * Stops capturing a registration until it is {@linkplain #activate activated} again. Changes that are already in
     * the log are still delivered.
     */
    public void suspend(String registration) {
        send(new Request.Move(registration, CaptureRegistration.Status.SUSPENDED));
    }

    /** Stops capturing a registration permanently, by setting its status to {@code HISTORY}. */
    public void retire(String registration) {
        send(new Request.Move(registration, CaptureRegistration.Status.HISTORY));
    }

    /**
     * Asks the logger to reload these tables or patterns for every consumer, now or at its next start. Does not wait
     * for the load. For a table with whole rows, consumers receive only the rows that differ.
     */
    public void reload(String... tables) {
        if (tables.length == 0) {
            throw new ConfigurationException("Name the tables to load, or ask for all");
        }
        send(new Request.Reload(Stream.of(tables).map(TablePattern::parse).toList()));
    }

    /**
     * Asks the logger to reload every table for every consumer. This is also how to recover from a
     * {@link GapException}: if the source cannot resume where the log ends, the logger starts a new stream from the
     * source. The log and its consumers are kept.
     */
    public void reloadAll() {
        send(new Request.Reload(List.of()));
    }

    /**
     * Cancels the running and queued loads of these tables or patterns. For a consumer that has received part of such a
     * load, or that needed it, the table stays stale until it is loaded again.
     */
    public void cancelLoad(String... tables) {
        if (tables.length == 0) {
            throw new ConfigurationException("Name the tables whose loads you want to cancel");
        }
        send(new Request.Cancel(Stream.of(tables).map(TablePattern::parse).toList()));
    }

    /**
     * Waits as {@link ChangeLogger#awaitCaughtUp} does, up to this control's timeout, and returns true. Returns false
     * immediately if no logger is running.
     */
    public boolean awaitCaughtUp() {
        return RequestSender.send(directory, new Request.CatchUp(Request.CatchUp.Demand.EVERY_TABLE), timeout);
    }

    /** Seals each group's current segment, unless it is empty, and starts a new one. */
    public void switchFiles() {
        send(new Request.SwitchFiles());
    }

    /**
     * Deletes everything that is in the log now, regardless of retention, as soon as every named consumer has read it.
     * Capture and those consumers keep running. If a consumer has not read that far within the timeout, this method
     * throws and deletes nothing.
     */
    public void purge() {
        Deadline deadline = Deadline.after(timeout);
        RequestSender.send(directory, new Request.CatchUp(Request.CatchUp.Demand.WHAT_IS_CAPTURED), timeout);
        switchFiles();
        Request purge = new Request.Purge(directory.requireCommit().state().lastTransaction());
        while (true) {
            try {
                send(purge);
                return;
            } catch (ConfigurationException unread) {
                if (deadline.passed()) {
                    throw new WakelineException(String.valueOf(unread.getMessage()));
                }
                Threads.sleep(Deadline.after(Duration.ofMillis(250)));
            }
        }
    }

    private void send(Request request) {
        directory.requireCommit();
        RequestSender.send(directory, request, timeout);
    }
}
