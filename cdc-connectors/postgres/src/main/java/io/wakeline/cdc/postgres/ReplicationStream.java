package io.wakeline.cdc.postgres;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyDual;
import org.slf4j.LoggerFactory;

/**
 * The replication protocol, spoken directly over the driver's copy channel. The driver's own stream hides keepalives
 * and can acknowledge by itself; here only {@link #acknowledge} ever moves the slot.
 */
final class ReplicationStream implements AutoCloseable {
    /** The server counts microseconds from here. */
    static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");

    /** Whether the server may send a large transaction in parts, while that is still open. */
    enum Large {
        IN_PARTS("proto_version '2', streaming 'on'"),
        AT_COMMIT("proto_version '1'");

        private final String options;

        Large(String options) {
            this.options = options;
        }
    }

    private static final int DATA_HEADER = 25;
    private static final long ACKNOWLEDGE_NANOS = Duration.ofMillis(100).toNanos();
    private static final Duration FAREWELL = Duration.ofMillis(300);

    private final Database database;
    private final CopyDual copy;
    private final SourceSettings settings;
    private final StandbyRole standbyRole;
    private final long timeoutNanos;
    private final Database.Call<byte @Nullable []> receive;
    private long start;
    private long serverPosition;
    private long durable;
    private long reported;
    private boolean reportedDeclined;
    private long lastSent = System.nanoTime();
    /** The status interval. It doubles with each status, and is reset whenever the server has read more WAL. */
    private long statusNanos = ACKNOWLEDGE_NANOS;

    private long silentSince;
    private boolean silent;
    private boolean broken;

    ReplicationStream(
            Database database,
            SourceSettings settings,
            StandbyRole standbyRole,
            String slot,
            List<String> publications,
            long position,
            Large large) {
        this.standbyRole = standbyRole;
        this.database = database;
        this.settings = settings;
        this.start = position;
        this.timeoutNanos = settings.timeout().toNanos();
        String command = "START_REPLICATION SLOT " + slot + " LOGICAL " + Lsn.format(position)
                + " (" + large.options + ", messages 'true', publication_names "
                + Database.literal(publications.stream().map(Database::quote).collect(Collectors.joining(","))) + ")";
        this.copy = Database.onceReleased(
                () -> database.call(() -> database.copies().copyDual(command)));
        this.receive = () -> copy.readFromCopy(false);
    }

    /** The server starts at the slot's position, if that is later than the one asked for. */
    void startsAt(long slotPosition) {
        start = slotPosition;
    }

    long start() {
        return start;
    }

    /** The next pgoutput message, or null if none has arrived. */
    @Nullable
    ByteReader next() {
        broken = true;
        byte[] message = database.call(receive);
        while (message != null && message[0] == 'k') {
            silent = false;
            long position = ByteReader.longAt(message, 1);
            if (position > serverPosition) {
                serverPosition = position;
                statusNanos = ACKNOWLEDGE_NANOS;
            }
            if (message[17] != 0) {
                sendStatus(false);
            }
            message = database.call(receive);
        }
        if (message == null) {
            noteSilence();
        } else {
            silent = false;
            statusNanos = ACKNOWLEDGE_NANOS;
        }
        broken = false;
        return message == null ? null : new ByteReader(message, DATA_HEADER, message.length - DATA_HEADER);
    }

    Instant lastContact() {
        return Instant.now().minusNanos(silent ? System.nanoTime() - silentSince : 0);
    }

    /** The server has sent every transaction that committed before this position. */
    long serverPosition() {
        return serverPosition;
    }

    void acknowledge(long position) {
        durable = position;
    }

    /**
     * Sends a status if one is due. The server drops a silent client, even in the middle of a transaction. Also, from
     * version 16 on, the WAL sender misses a commit that arrives just as it goes to sleep, until another commit or a
     * message wakes it.
     */
    void report() {
        boolean news = durable != reported || reportedDeclined != standbyRole.isDeclined();
        if (System.nanoTime() - lastSent > (news ? ACKNOWLEDGE_NANOS : statusNanos)) {
            sendStatus(silent);
        }
    }

    /** Whether the server has skipped changes for lack of a publication, since the last call. */
    boolean hasSkipped() {
        return database.takeWarning(ServerErrors::isSkippedPublication);
    }

    /**
     * Sends a last status and disconnects. Ending the copy cleanly would buffer everything that the server still has to
     * send.
     */
    @Override
    public void close() {
        try (database) {
            if (!broken && durable != reported) {
                sendStatus(true);
                Deadline giveUp = Deadline.after(FAREWELL);
                byte[] message = null;
                while ((message == null || message[0] != 'k') && !giveUp.passed()) {
                    message = database.call(receive);
                }
            }
        } catch (WakelineException lost) {
            LoggerFactory.getLogger(ReplicationStream.class).debug("The last status did not reach the server", lost);
        }
    }

    private void noteSilence() {
        if (!copy.isActive()) {
            throw new RetryableException("PostgreSQL at " + settings + " ended the stream.");
        }
        if (!silent) {
            silent = true;
            silentSince = System.nanoTime();
        } else if (System.nanoTime() - silentSince > timeoutNanos) {
            throw new RetryableException("PostgreSQL at " + settings + " has not answered for "
                    + settings.timeout().toSeconds() + " s.");
        }
    }

    private void sendStatus(boolean wantReply) {
        ByteWriter status = new ByteWriter();
        status.write('r');
        status.writeLong(durable);
        for (int flushedAndApplied = 0; flushedAndApplied < 2; flushedAndApplied++) {
            status.writeLong(standbyRole.isDeclined() ? 0 : durable);
        }
        status.writeLong(ChronoUnit.MILLIS.between(EPOCH, Instant.now()) * 1000);
        status.writeBoolean(wantReply);
        database.call(() -> {
            copy.writeToCopy(status.array(), 0, status.size());
            copy.flushCopy();
            return status;
        });
        reported = durable;
        reportedDeclined = standbyRole.isDeclined();
        lastSent = System.nanoTime();
        statusNanos = Math.min(2 * statusNanos, timeoutNanos / 6);
    }
}
