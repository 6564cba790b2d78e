package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects an instance's dead letters, from any thread, and makes them durable before the instance commits past them. */
final class DeadLetters {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);
    private static final int MAX_WAITING = 1000;
    private static final long MAX_WAITING_BYTES = 4 << 20;

    private final InstanceSettings settings;
    private final DeadLetterSink sink;
    private final List<DeadLetterSink.Letter> waiting = new ArrayList<>();
    private long waitingBytes;
    private volatile boolean full;

    /** The ids of the letters sent since the last successful commit, so that a replay does not send them again. */
    private final Set<String> sent = new HashSet<>();

    DeadLetters(InstanceSettings settings, DeadLetterSink sink) {
        this.settings = settings;
        this.sink = sink;
    }

    synchronized void add(Change change, Throwable error) {
        if (!sent.contains(idOf(change))) {
            waiting.add(new DeadLetterSink.Letter(change, error));
            waitingBytes += change.before().size() + change.after().size();
            full = waiting.size() >= MAX_WAITING || waitingBytes >= MAX_WAITING_BYTES;
        }
    }

    boolean isFull() {
        return full;
    }

    synchronized void flush(SinkContext context) {
        if (waiting.isEmpty()) {
            return;
        }
        try {
            sink.deliver(List.copyOf(waiting), context);
        } catch (RetryableException | ReplayException again) {
            throw again;
        } catch (IOException | RuntimeException failure) {
            throw new WakelineException(
                    "The dead-letter sink of instance " + settings.name() + " failed: "
                            + Failures.describeOfSink(failure),
                    failure);
        }
        String event = "Gave the " + waiting.get(0).change()
                + (waiting.size() == 1 ? "" : " and " + (waiting.size() - 1) + " more") + " to the dead-letter sink";
        LOG.warn("Instance {}: {}", settings.name(), event);
        settings.folder().record(event);
        waiting.stream().limit(MAX_WAITING - sent.size()).forEach(letter -> sent.add(idOf(letter.change())));
        forget();
    }

    synchronized void committed() {
        sent.clear();
    }

    /** Ends a sink session. Unsent letters are discarded, since their changes will fail again in the next session. */
    synchronized void close() throws IOException {
        forget();
        sink.close();
    }

    private void forget() {
        waiting.clear();
        waitingBytes = 0;
        full = false;
    }

    private String idOf(Change change) {
        return Refusal.Stage.SINK.idOf(change, settings);
    }
}
