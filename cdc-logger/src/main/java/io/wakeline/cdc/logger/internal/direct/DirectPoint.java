package io.wakeline.cdc.logger.internal.direct;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.format.ManifestCodec;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a checkpoint carries in direct mode, where no log remembers it: the source's position and the manifest, as of
 * the last whole transaction.
 *
 * <pre>
 * u8 format version, bytes source position, signed split time, varint split steps
 * </pre>
 *
 * The manifest is in the checkpoint's state ({@link ManifestEntries}). Up to version 2 its bytes follow the source's
 * position.
 *
 * @param splitSteps how much the consumer already has of the transaction that committed at {@code splitTime}, counted
 *     in half changes. Version 1 counted whole changes
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed once it is here, and never compared.
public record DirectPoint(
        long transaction, byte @Nullable [] sourcePosition, Manifest manifest, Instant splitTime, long splitSteps) {
    private static final FormatVersion VERSION = new FormatVersion(3);

    /** Returns the source position in one of this consumer's checkpoints, or null for the start. */
    static byte @Nullable [] sourcePositionOf(Checkpoint checkpoint) {
        ByteReader in = new ByteReader(checkpoint.source());
        if (in.remaining() == 0) {
            return null;
        }
        VERSION.read(in, "The checkpoint");
        return in.readSized();
    }

    static DirectPoint of(Checkpoint checkpoint, LogId log, ManifestEntries manifests) {
        Position position = checkpoint.position().orElse(null);
        if (position == null) {
            return new DirectPoint(0, null, Manifest.empty(), Instant.EPOCH, 0);
        }
        if (!position.log().equals(log) || checkpoint.source().length == 0) {
            throw new GapException("The checkpoint at " + position + " is not from this consumer's own stream, " + log);
        }
        ByteReader in = new ByteReader(checkpoint.source());
        int version = VERSION.read(in, "The checkpoint");
        // The rest of a split transaction gets the next number, so that no position is given out twice.
        return new DirectPoint(
                position.transaction(),
                in.readSized(),
                version < 3
                        ? ManifestCodec.decode(Manifest.empty(), in.readSized(), log, 0, "The checkpoint", 0)
                        : manifests.decode(checkpoint.state(Checkpoint.Owner.SOURCE)),
                Micros.toInstant(in.readSigned()),
                in.readVarint() * (version == 1 ? 2 : 1));
    }

    public static Checkpoint restartLoads(Checkpoint checkpoint, LogId log) {
        ManifestEntries manifests = new ManifestEntries(log);
        DirectPoint point = of(checkpoint, log, manifests);
        Set<TableName> loading = point.manifest.tables().values().stream()
                .filter(table -> table.load().isPresent())
                .map(LoggedTable::name)
                .collect(Collectors.toSet());
        return loading.isEmpty()
                ? checkpoint
                : point.insideChunks(loading).toCheckpoint(checkpoint.position().orElseThrow(), manifests);
    }

    Checkpoint toCheckpoint(Position position, ManifestEntries manifests) {
        ByteWriter out = new ByteWriter();
        VERSION.write(out);
        out.writeSized(requireNonNull(sourcePosition));
        out.writeSigned(Micros.of(splitTime));
        out.writeVarint(splitSteps);
        return Checkpoint.at(position, out.toByteArray())
                .withState(Checkpoint.Owner.SOURCE, manifests.encode(manifest));
    }

    /** Returns this point for a consumer that has read {@code steps} into the next transaction. */
    DirectPoint into(Instant committedAt, long steps) {
        return steps == 0
                ? this
                : new DirectPoint(
                        transaction,
                        sourcePosition,
                        manifest,
                        committedAt,
                        Math.max(steps, isSplit(committedAt) ? splitSteps : 0));
    }

    /**
     * Returns this point with these tables marked stale, because the consumer has only part of one of their chunks and
     * no cursor can record which part.
     */
    DirectPoint insideChunks(Set<TableName> tables) {
        List<LoggedTable> interrupted = tables.stream()
                .flatMap(name -> Stream.ofNullable(manifest.tables().get(name)))
                .map(table -> table.with(new TableState.Doubted(LoadCause.INTERRUPTED)))
                .toList();
        return new DirectPoint(transaction, sourcePosition, manifest.withTables(interrupted), splitTime, splitSteps);
    }

    boolean isSplit(Instant committedAt) {
        return splitSteps > 0 && Micros.of(committedAt) == Micros.of(splitTime);
    }
}
