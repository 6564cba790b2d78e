package io.wakeline.cdc.extract.internal.read;

import com.google.common.collect.Maps;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.spi.InstanceState;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.support.storage.Checksummed;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The entry {@code table-states} of a named consumer's state: which tables it reads, and which loads it awaits.
 *
 * <pre>
 * u32 CRC32C, u32 length, u8 format version, list of table name,
 * list of: table name, text cause, text handling, varint after, text position since, text position until
 * from version 2, list of: table name, its name as delivered, text rows digest, text placement digest
 * </pre>
 *
 * The first release wrote {@code tables} instead: a list of table name and signed number. That was the first transaction to
 * deliver or, if negative, minus the one after which a load had to come.
 */
record TableFile(Map<TableName, Mapped> read, List<AwaitedLoad> awaited) {
    /** The parts of a table's map that invalidate the consumer's rows if they change. */
    record Mapped(TableName name, String rows, String placement) {
        static Mapped plain(TableName table) {
            return new Mapped(table, "", "");
        }

        static Mapped by(ExtractionMap map, TableName table) {
            return new Mapped(map.nameOf(table), map.rowsDigest(), map.placementDigest(table));
        }

        boolean isPlain() {
            return rows.isEmpty() && placement.isEmpty();
        }
    }

    private static final FormatVersion VERSION = new FormatVersion(2);
    private static final String NAME = "table-states";
    private static final String FORMER_NAME = "tables";

    static Optional<TableFile> in(ConsumerFolder folder) {
        return open(folder, NAME)
                .map(in -> {
                    int version = VERSION.read(in, folder.path().resolve(NAME));
                    Map<TableName, Mapped> read =
                            new HashMap<>(Maps.toMap(in.readAll(() -> SchemaCodec.readName(in)), Mapped::plain));
                    List<AwaitedLoad> awaited = in.readAll(() -> readLoad(in));
                    for (int left = version < 2 ? 0 : in.readSize(); left > 0; left--) {
                        read.put(
                                SchemaCodec.readName(in),
                                new Mapped(SchemaCodec.readName(in), in.readText(), in.readText()));
                    }
                    return new TableFile(read, awaited);
                })
                .or(() -> open(folder, FORMER_NAME).map(TableFile::readFormer));
    }

    static void delete(InstanceState state) {
        state.remove(FORMER_NAME);
        state.remove(NAME);
    }

    void save(InstanceState state) {
        state.put(NAME, Checksummed.wrap(out -> {
            VERSION.write(out);
            out.writeAll(read.keySet(), table -> SchemaCodec.write(table, out));
            out.writeAll(awaited, load -> write(load, out));
            out.writeAll(Maps.filterValues(read, map -> !map.isPlain()).entrySet(), table -> {
                SchemaCodec.write(table.getKey(), out);
                SchemaCodec.write(table.getValue().name(), out);
                out.writeText(table.getValue().rows());
                out.writeText(table.getValue().placement());
            });
        }));
        state.remove(FORMER_NAME);
    }

    private static Optional<ByteReader> open(ConsumerFolder folder, String key) {
        return folder.state()
                .get(key)
                .map(bytes -> Checksummed.unwrap(bytes)
                        .orElseThrow(
                                () -> new LogDamageException(folder.path().resolve(key), 0, "its checksum is wrong")));
    }

    private static void write(AwaitedLoad load, ByteWriter out) {
        SchemaCodec.write(load.table(), out);
        out.writeText(load.cause().name());
        out.writeText(load.handling().name());
        out.writeVarint(load.after());
        out.writeText(load.since().map(Position::toString).orElse(""));
        out.writeText(load.until().map(Position::toString).orElse(""));
    }

    private static AwaitedLoad readLoad(ByteReader in) {
        return new AwaitedLoad(
                SchemaCodec.readName(in),
                LoadCause.valueOf(in.readText()),
                AwaitedLoad.Handling.valueOf(in.readText()),
                in.readVarint(),
                readPosition(in),
                readPosition(in));
    }

    private static Optional<Position> readPosition(ByteReader in) {
        return Optional.of(in.readText()).filter(token -> !token.isEmpty()).map(Position::parse);
    }

    private static TableFile readFormer(ByteReader in) {
        Map<TableName, Mapped> read = new HashMap<>();
        List<AwaitedLoad> awaited = new ArrayList<>();
        for (int left = in.readSize(); left > 0; left--) {
            TableName table = SchemaCodec.readName(in);
            long first = in.readSigned();
            read.put(table, Mapped.plain(table));
            if (first != 0) {
                // Positions compare by their transaction and step alone.
                awaited.add(AwaitedLoad.of(
                                table,
                                LoadCause.JOINED,
                                AwaitedLoad.Handling.PASSED_OVER,
                                first < 0 ? -first : first - 1)
                        .until(first < 0 ? Optional.empty() : Optional.of(Position.of(new LogId(0), 0, first, 0))));
            }
        }
        return new TableFile(read, awaited);
    }
}
