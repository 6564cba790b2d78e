package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.io.ByteReader;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What the source keeps with each commit: whose changes these are, and each table as it was at that point.
 *
 * <pre>
 * u8 version, text system identifier, varint timeline, varint publication oid, list of: varint id offset, table;
 * list of: varint oid, table name; from version 2, list of: text type, list of u64 name
 * </pre>
 *
 * @param lineage for each table and partition that was ever captured, the name that it was last captured under
 * @param names what {@link NamedObjects} has seen
 */
record SourceState(
        ServerHistory history,
        long publication,
        Map<TableName, KnownTable> tables,
        Map<Long, TableName> lineage,
        Map<String, Set<Long>> names) {
    private static final int VERSION = 2;

    /** A table as the log knows it. The offset grows each time the table is replaced, so that no column id comes back. */
    record KnownTable(int idOffset, TableShape shape) {
        TableSchema schema() {
            return shape.schema(idOffset);
        }
    }

    byte[] encode() {
        ByteWriter out = new ByteWriter();
        out.write(VERSION);
        out.writeText(history.system());
        out.writeVarint(history.timeline());
        out.writeVarint(publication);
        out.writeAll(tables.values(), table -> {
            out.writeVarint(table.idOffset());
            write(table.shape(), out);
        });
        out.writeAll(lineage.entrySet(), entry -> {
            out.writeVarint(entry.getKey());
            SchemaCodec.write(entry.getValue(), out);
        });
        out.writeAll(names.entrySet(), type -> {
            out.writeText(type.getKey());
            out.writeAll(type.getValue(), out::writeLong);
        });
        return out.toByteArray();
    }

    static SourceState decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        int version = bytes.length == 0 ? 0 : in.readByte();
        if (version < 1 || version > VERSION) {
            throw new GapException("This log was not written from PostgreSQL by this release. Check the directory");
        }
        ServerHistory history = new ServerHistory(in.readText(), in.readSize());
        long publication = in.readVarint();
        Map<TableName, KnownTable> tables = new TreeMap<>();
        in.readAll(() -> new KnownTable(in.readSize(), readShape(in)))
                .forEach(table -> tables.put(table.shape().name(), table));
        Map<Long, TableName> lineage = new HashMap<>();
        for (int left = in.readSize(); left > 0; left--) {
            lineage.put(in.readVarint(), SchemaCodec.readName(in));
        }
        Map<String, Set<Long>> names = new HashMap<>();
        for (int left = version == 1 ? 0 : in.readSize(); left > 0; left--) {
            names.put(in.readText(), Set.copyOf(in.readAll(in::readLong)));
        }
        return new SourceState(history, publication, tables, lineage, names);
    }

    private static void write(TableShape shape, ByteWriter out) {
        out.writeVarint(shape.oid());
        SchemaCodec.write(shape.name(), out);
        out.writeBoolean(shape.partitioned());
        out.writeText(shape.membership());
        out.writeVarint(shape.filenode());
        out.writeVarint(shape.lastNumber());
        out.writeAll(shape.columns(), column -> write(column, out));
        out.writeAll(shape.key(), number -> out.writeVarint(number));
        out.writeVarint(shape.keyOid());
        out.writeBoolean(shape.deferrableKey());
        out.writeBoolean(shape.wholeRows());
        out.writeAll(shape.identity(), number -> out.writeVarint(number));
        out.writeAll(shape.partitions().entrySet(), partition -> {
            out.writeVarint(partition.getKey());
            out.writeText(partition.getValue());
        });
    }

    private static TableShape readShape(ByteReader in) {
        return new TableShape(
                in.readVarint(),
                SchemaCodec.readName(in),
                in.readBoolean(),
                in.readText(),
                in.readVarint(),
                in.readSize(),
                in.readAll(() -> readColumn(in)),
                in.readAll(in::readSize),
                in.readVarint(),
                in.readBoolean(),
                in.readBoolean(),
                in.readAll(in::readSize),
                in.readAll(() -> Map.entry(in.readVarint(), in.readText())).stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    private static void write(Attribute column, ByteWriter out) {
        SchemaCodec.write(column.toColumn(column.number()), out);
        out.writeVarint(column.typeOid());
        out.writeSigned(column.modifier());
        out.writeText(column.typeDigest());

        out.writeVarint(column.version());
        out.writeBoolean(column.fastDefault());
        out.writeVarint(column.defaultOid());
    }

    private static Attribute readColumn(ByteReader in) {
        Column column = SchemaCodec.readColumn(in);
        return new Attribute(
                column.id(),
                column.name(),
                in.readVarint(),
                (int) in.readSigned(),
                column.type(),
                in.readText(),
                column.nullable(),
                column.expression(),
                column.sent(),
                column.ordering(),
                in.readVarint(),
                in.readBoolean(),
                in.readVarint());
    }
}
