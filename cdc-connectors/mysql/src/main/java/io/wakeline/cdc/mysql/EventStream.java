package io.wakeline.cdc.mysql;

import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogCommand;
import com.google.common.base.Stopwatch;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A connection over which the server sends its binary log. It never reconnects, since only its caller knows a safe
 * position to resume at.
 */
final class EventStream implements AutoCloseable {
    static final long FIRST_OFFSET = 4;

    private static final Duration HEARTBEAT = Duration.ofMillis(200);

    private final Link link;
    private final Duration timeout;
    private final EventDecoder decoder = new EventDecoder();
    private @Nullable Event first;
    private String file = "";
    private long place;
    private long start;
    private final Stopwatch silence = Stopwatch.createStarted();

    private interface Request {
        void send(Link link, long replicaId);
    }

    /** Uses a random replica id, because the server ends a connection when another connects with the same id. */
    private EventStream(Server server, Request request) {
        this.link = server.newLink();
        this.timeout = server.settings().timeout();
        try {
            link.execute(
                    "set @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4, @master_heartbeat_period = "
                            + HEARTBEAT.toNanos() + ", @source_heartbeat_period = " + HEARTBEAT.toNanos());
            request.send(link, ThreadLocalRandom.current().nextLong(1L << 31, 1L << 32));
            // The server refuses a position before it sends anything.
            first = read();
        } catch (RuntimeException failure) {
            link.close();
            throw failure;
        }
    }

    static EventStream after(Server server, Gtids gtids) {
        return new EventStream(server, gtids::requestLog);
    }

    /** From the file's start, where the GTIDs before it are listed. */
    static EventStream ofFile(Server server, String file) {
        return new EventStream(server, (link, replicaId) -> link.send(fromFile(file, replicaId)));
    }

    static byte[] fromFile(String file, long replicaId) {
        try {
            return new DumpBinaryLogCommand(replicaId, file, FIRST_OFFSET).toByteArray();
        } catch (IOException failure) {
            throw WakelineException.cannot("ask for the binary log", failure);
        }
    }

    /** Returns null if no event begins to arrive within this time. */
    @Nullable
    Event next(Duration patience) {
        Event event = first != null ? first : decoder.inner();
        first = null;
        if (event == null && link.awaitPacket(patience)) {
            event = read();
        } else if (event == null && silence.elapsed().compareTo(timeout) > 0) {
            throw new RetryableException(
                    "The source " + link.host() + " has been silent for " + timeout.toSeconds() + " s.");
        }
        return event;
    }

    String file() {
        return file;
    }

    /** The {@linkplain Server#place place} after the last event. */
    long place() {
        return place;
    }

    /** The start of the last event whose header gave its end position. */
    long start() {
        return start;
    }

    Instant lastHeard() {
        return Instant.now().minus(silence.elapsed());
    }

    /** Any thread may call it. */
    void abort() {
        link.close();
    }

    @Override
    public void close() {
        link.close();
        decoder.close();
    }

    private Event read() {
        Wire packet = link.packet();
        if (packet.u8() != 0) {
            throw new RetryableException("The source " + link.host() + " has ended the stream.");
        }
        silence.reset().start();
        Event event = decoder.decode(packet.take(packet.remaining()));
        Event.Kind kind = event.kind();
        if (kind == Event.Kind.ROTATE) {
            Wire body = event.body();
            long offset = body.little(8);
            file = body.text(body.remaining());
            place = Server.place(file, offset);
        } else if (event.next() > 0) {
            long end = place >>> Integer.SIZE << Integer.SIZE | event.next();
            start = end - event.size();
            // An offset wraps in a transaction that takes a file past 4 GB, and the next file follows at once.
            place = Math.max(place, end);
        }
        return event;
    }
}
