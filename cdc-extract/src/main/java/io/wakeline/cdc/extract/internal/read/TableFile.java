package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.LoadCause;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.io.Checksummed;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.spi.io.FormatVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The file {@code table-states} in a named consumer's folder: which tables it reads, and which loads it awaits.
 *
 * <pre>
 * u32 CRC32C, u32 length, u8 format version, list of table name,
 * list of: table name, text cause, text meanwhile, varint after, text position since, text position until
 * </pre>
 *
 * The first release wrote {@code tables} instead: a list of table name and signed number. That was the first transaction to
 * deliver or, if negative, minus the one after which a load had to come.
 */
record TableFile(Set<TableName> read, List<AwaitedLoad> awaited) {
    private static final FormatVersion VERSION = new FormatVersion(1);
    private static final String NAME = "table-states";
    private static final String FORMER_NAME = "tables";

    static Optional<TableFile> in(Path folder) {
        try {
            if (Files.exists(folder.resolve(NAME))) {
                ByteReader in = open(folder.resolve(NAME));
                VERSION.read(in, folder.resolve(NAME));
                return Optional.of(new TableFile(
                        Set.copyOf(in.readAll(() -> SchemaCodec.readName(in))), in.readAll(() -> readLoad(in))));
            }
            return Files.exists(folder.resolve(FORMER_NAME))
                    ? Optional.of(readFormer(open(folder.resolve(FORMER_NAME))))
                    : Optional.empty();
        } catch (IOException failure) {
            throw WakelineException.cannot("read the tables of the consumer in " + folder, failure);
        }
    }

    static void delete(Path folder) throws IOException {
        Files.deleteIfExists(folder.resolve(FORMER_NAME));
        Files.deleteIfExists(folder.resolve(NAME));
    }

    void save(Path folder) {
        try {
            DurableFiles.replace(folder.resolve(NAME), Checksummed.wrap(out -> {
                VERSION.write(out);
                out.writeAll(read, table -> SchemaCodec.write(table, out));
                out.writeAll(awaited, load -> write(load, out));
            }));
            Files.deleteIfExists(folder.resolve(FORMER_NAME));
        } catch (IOException failure) {
            throw WakelineException.cannot("record the tables of the consumer in " + folder, failure);
        }
    }

    private static ByteReader open(Path file) throws IOException {
        return Checksummed.unwrap(Files.readAllBytes(file))
                .orElseThrow(() -> new LogDamageException(file, 0, "its checksum is wrong"));
    }

    private static void write(AwaitedLoad load, ByteWriter out) {
        SchemaCodec.write(load.table(), out);
        out.writeText(load.cause().name());
        out.writeText(load.meanwhile().name());
        out.writeVarint(load.after());
        out.writeText(load.since().map(Position::toString).orElse(""));
        out.writeText(load.until().map(Position::toString).orElse(""));
    }

    private static AwaitedLoad readLoad(ByteReader in) {
        return new AwaitedLoad(
                SchemaCodec.readName(in),
                LoadCause.valueOf(in.readText()),
                AwaitedLoad.Meanwhile.valueOf(in.readText()),
                in.readVarint(),
                readPosition(in),
                readPosition(in));
    }

    private static Optional<Position> readPosition(ByteReader in) {
        return Optional.of(in.readText()).filter(token -> !token.isEmpty()).map(Position::parse);
    }

    private static TableFile readFormer(ByteReader in) {
        Set<TableName> read = new HashSet<>();
        List<AwaitedLoad> awaited = new ArrayList<>();
        for (int left = in.readSize(); left > 0; left--) {
            TableName table = SchemaCodec.readName(in);
            long first = in.readSigned();
            read.add(table);
            if (first != 0) {
                // Positions compare by their transaction and step alone.
                awaited.add(AwaitedLoad.of(
                                table,
                                LoadCause.JOINED,
                                AwaitedLoad.Meanwhile.PASSED_OVER,
                                first < 0 ? -first : first - 1)
                        .until(first < 0 ? Optional.empty() : Optional.of(Position.of(new LogId(0), 0, first, 0))));
            }
        }
        return new TableFile(read, awaited);
    }
}
