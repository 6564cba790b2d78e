package io.wakeline.cdc.remote;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.HistoryDeletedException;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.FramePlace;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LogStateCodec;
import io.wakeline.cdc.logger.spi.SeekTarget;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/** The listener's side of the {@link Protocol}. A client names groups by number and consumers by name, never a file. */
final class LogService {
    private static final int ANSWER_SIZE = 512 << 10;
    private static final long LONGEST_WAIT_MILLIS = 10_000;
    private static final long LONGEST_CATCH_UP_MILLIS = Duration.ofHours(2).toMillis();
    private static final int MAX_CONSUMERS = 10_000;

    interface Call {
        void run(ByteReader request, ByteWriter answer);
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Encoded(LogState state, byte[] manifest) {}

    private final ChangeLog log;
    private final Map<String, Call> calls = Map.of(
            "state",
            this::state,
            "frames",
            this::frames,
            "hold",
            this::hold,
            "load",
            this::load,
            "catchup",
            this::catchUp);
    private final Set<String> names = new HashSet<>();
    private volatile @Nullable Encoded encoded;

    LogService(ChangeLog log) {
        this.log = log;
    }

    /** Finds the call for a path. A call of another protocol version gets an error that says which side to upgrade. */
    Optional<Call> find(String path) {
        if (path.startsWith(Protocol.PREFIX)) {
            return Optional.ofNullable(calls.get(path.substring(Protocol.PREFIX.length())));
        }
        return Optional.of(Protocol.ANY_VERSION.matcher(path))
                .filter(Matcher::matches)
                .map(version -> (in, out) -> {
                    throw new WakelineException(
                            Integer.parseInt(version.group(1)) < Protocol.VERSION
                                    ? "The listener runs a later release than this consumer. Upgrade the consumer"
                                    : "The listener runs an earlier release than this consumer. Upgrade the listener and its logger");
                });
    }

    static byte[] answer(Call call, ByteReader request) {
        return Checksummed.wrap(out -> {
            int start = out.size();
            try {
                out.write(Protocol.DONE);
                call.run(request, out);
            } catch (RuntimeException failure) {
                out.truncate(start);
                out.write(
                        failure instanceof HistoryDeletedException
                                ? Protocol.DELETED
                                : failure instanceof GapException
                                        ? Protocol.GAP
                                        : failure instanceof LogDamageException ? Protocol.DAMAGE : Protocol.FAILED);
                out.writeText(
                        failure instanceof WakelineException
                                ? String.valueOf(failure.getMessage())
                                : "The listener could not process the request, which may be malformed");
                if (failure instanceof LogDamageException damage) {
                    out.writeText(damage.file());
                    out.writeVarint(damage.offset());
                }
            }
        });
    }

    private void state(ByteReader in, ByteWriter out) {
        LogState state = log.awaitCommit(
                        in.readVarint(), Duration.ofMillis(Math.min(in.readSize(), LONGEST_WAIT_MILLIS)))
                .orElse(null);
        out.writeBoolean(state != null);
        if (state != null) {
            Encoded known = encoded;
            if (known == null
                    || !known.state()
                            .at(state.id(), state.commit(), state.lastTransaction(), state.newest())
                            .equals(state)) {
                known = new Encoded(state, LogStateCodec.encodeManifest(state));
                encoded = known;
            }
            out.writeLong(state.id().value());
            out.writeVarint(state.commit());
            out.writeVarint(state.lastTransaction());
            Instant newest = state.newest();
            out.writeSigned(newest.getEpochSecond());
            out.writeVarint(newest.getNano());
            out.writeSized(ByteReader.longAt(known.manifest(), 0) == in.readLong() ? new byte[0] : known.manifest());
        }
    }

    private void frames(ByteReader in, ByteWriter out) {
        // A place means something only in the history that the reader has seen.
        log.state()
                .orElseThrow(() -> new GapException("The listener's log is gone"))
                .check(Position.parse(in.readText()));
        int group = in.readSize();
        try (FrameCursor cursor = in.readBoolean()
                ? log.frames(group, new FramePlace(in.readSize(), in.readVarint() & Long.MAX_VALUE))
                : log.frames(group, new SeekTarget(in.readVarint(), in.readVarint(), in.readSigned()))) {
            ByteReader frame;
            do {
                frame = cursor.next();
                if (frame != null) {
                    out.writeVarint(frame.remaining());
                    out.write(frame.array(), frame.skip(0), frame.remaining());
                }
            } while (frame != null && out.size() < ANSWER_SIZE);
            out.writeVarint(0);
            out.writeVarint(cursor.place().segment());
            out.writeVarint(cursor.place().offset());
            out.writeBoolean(frame == null);
        }
    }

    /**
     * A connection does not prove that a consumer is alive, so the last consumer to claim a name wins, and the previous
     * one is fenced.
     */
    private synchronized void hold(ByteReader in, ByteWriter out) {
        String name = in.readText();
        String owner = Long.toHexString(in.readLong());
        String checkpoint = in.readText();
        if (names.size() >= MAX_CONSUMERS && !names.contains(name)) {
            throw new WakelineException("A listener serves at most " + MAX_CONSUMERS + " names");
        }
        try (ConsumerHold hold = log.hold(name)) {
            names.add(name);
            Path ownerFile = log.instanceDirectory(name).resolve(ConsumerHold.REMOTE_OWNER);
            if (!Files.exists(ownerFile) && hold.checkpoint().isPresent()) {
                throw new WakelineException(
                        "The name " + name + " belongs to a consumer on the listener's machine. Choose another");
            } else if (checkpoint.isEmpty()) {
                Files.writeString(ownerFile, owner);
            } else if (!Files.exists(ownerFile) || !Files.readString(ownerFile).equals(owner)) {
                throw new WakelineException("Another consumer named " + name + " has taken over, and fenced this one");
            }
            out.writeText(hold.checkpoint().map(Checkpoint::toString).orElse(""));
            if (!checkpoint.isEmpty()) {
                Checkpoint stored = Checkpoint.parse(checkpoint);
                hold.store(stored);
                // A load is paced by what a remote consumer has committed.
                boolean loading = log.state().stream()
                        .flatMap(state -> state.tables().stream())
                        .anyMatch(table -> table.load().isPresent());
                hold.reading(stored.position().filter(any -> loading).stream()
                        .mapToLong(Position::completedTransaction)
                        .findFirst());
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("record who holds " + name, failure);
        }
    }

    private void load(ByteReader in, ByteWriter out) {
        log.requestLoad(LoadRequest.readFrom(in));
    }

    private void catchUp(ByteReader in, ByteWriter out) {
        try {
            boolean running = log.awaitCaughtUp(Duration.ofMillis(Math.min(in.readSize(), LONGEST_CATCH_UP_MILLIS)));
            out.writeBoolean(running);
            out.writeBoolean(running);
        } catch (RetryableException notYet) {
            out.writeBoolean(true);
            out.writeBoolean(false);
        }
    }
}
