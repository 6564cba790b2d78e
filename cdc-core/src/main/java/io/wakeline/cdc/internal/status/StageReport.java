package io.wakeline.cdc.internal.status;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.support.storage.Checksummed;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The content of a file named {@code status}. No data depends on it, so an unreadable file is treated as missing.
 *
 * @param rate changes per second since the previous report
 */
public record StageReport(
        Instant written,
        String state,
        String error,
        Map<TableName, Map<Operation, Long>> counts,
        long rate,
        Source source,
        List<LoadStatus> loads) {
    private static final FormatVersion VERSION = new FormatVersion(2);

    static final String FILE = "status";

    /** Figures about the source, known only to a logger or to an instance in direct mode. An unknown figure is -1. */
    public record Source(Instant lastContact, long retainedBytes, long lagMillis, List<String> problems) {}

    public static StageReport of(String state, @Nullable Throwable error, Counts counts, List<LoadStatus> loads) {
        return new StageReport(
                Instant.now(),
                state,
                error == null ? "" : String.valueOf(error.getMessage()),
                counts.copy(),
                0,
                new Source(Instant.EPOCH, -1, -1, List.of()),
                loads);
    }

    /** Reads a folder's report. Tries several times, because a read can overlap a write. */
    public static Optional<StageReport> read(Path folder) {
        try {
            for (int attempt = 0; attempt < 3; attempt++) {
                Optional<ByteReader> content = Checksummed.unwrap(Files.readAllBytes(folder.resolve(FILE)));
                if (content.isPresent()) {
                    int version = content.get().readByte();
                    return content.filter(in -> version <= VERSION.newest()).map(in -> decode(in, version));
                }
            }
            return Optional.empty();
        } catch (IOException none) {
            return Optional.empty();
        }
    }

    /** Deletes the report of a failure whose cause has been fixed. */
    public static void forgetFailure(Path folder) {
        try {
            if (read(folder).filter(last -> last.state().equals("FAILED")).isPresent()) {
                Files.delete(folder.resolve(FILE));
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("delete the status in " + folder, failure);
        }
    }

    public StageReport withSource(Source figures) {
        return new StageReport(written, state, error, counts, rate, figures, loads);
    }

    /** Returns whether the stage has stopped updating this report without recording that it ended. */
    public boolean isAbandoned() {
        return !hasEnded() && written.plus(Heartbeat.INTERVAL.multipliedBy(5)).isBefore(Instant.now());
    }

    public boolean isAlive() {
        return !hasEnded() && !isAbandoned();
    }

    private boolean hasEnded() {
        return state.equals("STOPPED") || state.equals("FAILED");
    }

    long total() {
        return counts.values().stream()
                .flatMap(table -> table.values().stream())
                .mapToLong(Long::longValue)
                .sum();
    }

    byte[] encode(long perSecond) {
        return Checksummed.wrap(out -> {
            VERSION.write(out);
            out.writeSigned(Micros.of(written));
            out.writeText(state);
            out.writeText(error);
            out.writeAll(counts.entrySet(), table -> {
                SchemaCodec.write(table.getKey(), out);
                out.writeAll(table.getValue().entrySet(), count -> {
                    out.writeText(count.getKey().name());
                    out.writeVarint(count.getValue());
                });
            });
            out.writeVarint(perSecond);
            out.writeSigned(Micros.of(source.lastContact()));
            out.writeSigned(source.retainedBytes());
            out.writeSigned(source.lagMillis());
            out.writeAll(source.problems(), out::writeText);
            out.writeAll(loads, load -> {
                SchemaCodec.write(load.table(), out);
                out.writeText(load.bounds());
                out.writeAll(load.consumers(), out::writeText);
                out.writeText(load.cause());
                out.writeVarint(load.rows());
                out.writeBoolean(load.estimate().isPresent());
                load.estimate().ifPresent(out::writeVarint);
                out.writeText(load.waiting());
            });
        });
    }

    private static StageReport decode(ByteReader in, int version) {
        return new StageReport(
                Micros.toInstant(in.readSigned()),
                in.readText(),
                in.readText(),
                map(in.readAll(() -> Map.entry(
                        SchemaCodec.readName(in),
                        map(in.readAll(() -> Map.entry(Operation.valueOf(in.readText()), in.readVarint())))))),
                in.readVarint(),
                new Source(
                        Micros.toInstant(in.readSigned()), in.readSigned(), in.readSigned(), in.readAll(in::readText)),
                version == 1 ? List.of() : in.readAll(() -> readLoad(in)));
    }

    private static LoadStatus readLoad(ByteReader in) {
        return new LoadStatus(
                SchemaCodec.readName(in),
                in.readText(),
                in.readAll(in::readText),
                in.readText(),
                in.readVarint(),
                in.readBoolean() ? OptionalLong.of(in.readVarint()) : OptionalLong.empty(),
                in.readText());
    }

    private static <K extends Comparable<K>, V> Map<K, V> map(List<Map.Entry<K, V>> entries) {
        Map<K, V> map = new TreeMap<>();
        entries.forEach(entry -> map.put(entry.getKey(), entry.getValue()));
        return map;
    }
}
