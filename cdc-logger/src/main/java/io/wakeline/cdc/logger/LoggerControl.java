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
 * Changes what the logger of a directory does, from any thread or process, whether it runs or not. A running logger
 * applies each request between transactions. A call returns once its request is
 * durable, and throws if it was refused.
 */
public final class LoggerControl {
    private final LogDirectory directory;
    private final Duration timeout;

    private LoggerControl(LogDirectory directory, Duration timeout) {
        this.directory = directory;
        this.timeout = timeout;
    }

    /** For the log in this directory. It touches no file yet. */
    public static LoggerControl of(Path directory) {
        return new LoggerControl(new LogDirectory(directory), Duration.ofMinutes(1));
    }

    /** How long a call waits for a busy logger, one minute by default. After that it throws, and its request stays queued. */
    public LoggerControl withTimeout(Duration time) {
        return new LoggerControl(directory, time);
    }

    /** The registrations as of the log's last commit, with their tables and statuses. */
    public List<RegisteredTable> registrations() {
        return new Registrations(directory.requireCommit().manifest().registrations(), GroupDefinitions.none()).list();
    }

    /**
     * Adds a registration, or replaces the one of the same name. It stays until the logger is started with a definition
     * of that name that has changed since. A table whose column list changes is loaded afresh.
     */
    public void register(CaptureRegistration registration) {
        send(new Request.Register(registration));
    }

    /** Starts to capture an inactive or suspended registration, with a fresh load. The name may hold a {@code *}. */
    public void activate(String registration) {
        send(new Request.Move(registration, CaptureRegistration.Status.ACTIVE));
    }

    /** Stops capturing a registration for now. What is already in the log is still delivered. */
    public void suspend(String registration) {
        send(new Request.Move(registration, CaptureRegistration.Status.SUSPENDED));
    }

    /** Stops capturing a registration for good, by giving it the status History. */
    public void retire(String registration) {
        send(new Request.Move(registration, CaptureRegistration.Status.HISTORY));
    }

    /** Has these tables or patterns loaded afresh for every consumer, now or at the logger's next start. */
    public void reload(String... tables) {
        if (tables.length == 0) {
            throw new ConfigurationException("Name the tables to load, or ask for all");
        }
        send(new Request.Reload(Stream.of(tables).map(TablePattern::parse).toList()));
    }

    /**
     * The same for every table. It is also the way back from a {@link GapException}: if the source cannot go on where the log
     * ends, the logger starts it afresh. The log and its consumers stay.
     */
    public void reloadAll() {
        send(new Request.Reload(List.of()));
    }

    /**
     * Ends the loads of these tables or patterns, and withdraws those that wait. Whoever has part of a load, or needed one, is
     * left with a stale table until it is loaded again.
     */
    public void cancelLoad(String... tables) {
        if (tables.length == 0) {
            throw new ConfigurationException("Name the tables whose loads are to end");
        }
        send(new Request.Cancel(Stream.of(tables).map(TablePattern::parse).toList()));
    }

    /** Does what {@link ChangeLogger#awaitCaughtUp} does. With no logger running, it returns false at once. */
    public boolean awaitCaughtUp() {
        return RequestSender.send(directory, new Request.CatchUp(Request.CatchUp.Demand.EVERY_TABLE), timeout);
    }

    /** Seals each group's segment, unless it is empty, and begins the next. */
    public void switchFiles() {
        send(new Request.SwitchFiles());
    }

    /**
     * Deletes all that the log holds now, whatever the retention, as soon as every named consumer has read it. Capture and
     * those consumers go on. It throws, and deletes nothing, if one has not got that far within the timeout.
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
