package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.BoundsCodec;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What the source keeps with each commit: whose changes these are, and each table as it was at that point.
 *
 * <pre>
 * whole:          u8 version, text system identifier, varint timeline, varint publication oid,
 *                 list of: text type, list of u64 name
 * "table NAME":   u8 version, varint id offset, table, text settled membership, varint horizon
 * "oid NUMBER":   table name
 * "events":       see {@link EventTables}
 * </pre>
 *
 * Versions 1 and 2 had no parts. A list of id offset and table, and one of oid and table name, followed the publication.
 * Their partitions have no bounds, and version 1 has no names.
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
    private static final int VERSION = 3;
    private static final String TABLE = "table ";
    private static final String OID = "oid ";

    /**
     * A table as the log knows it.
     *
     * @param idOffset grows each time the table is replaced, so that no column id is reused
     * @param settled the table's publication membership, once every transaction that wrote to the table before that
     *     membership began is known to have ended
     * @param horizon every rewrite by a transaction with a lower id has been checked; 0 if unknown
     */
    record KnownTable(int idOffset, TableShape shape, String settled, long horizon) {
        TableSchema schema() {
            return shape.schema(idOffset);
        }

        KnownTable with(TableShape later) {
            return new KnownTable(idOffset, later, settled, horizon);
        }

        /**
         * Also records the horizon of the checked catalog read. Returns this object if there is nothing new to store.
         */
        KnownTable with(TableShape later, CatalogTable checked) {
            return horizon != 0 && later.equals(shape) ? this : with(later).checkedBy(checked);
        }

        KnownTable checkedBy(CatalogTable reading) {
            return new KnownTable(idOffset, shape, settled, reading.horizon());
        }

        KnownTable settle() {
            return new KnownTable(idOffset, shape, shape.membership(), horizon);
        }

        boolean isSettledIn(TableShape now) {
            return shape.oid() == now.oid() && settled.equals(now.membership());
        }
    }

    /** Writes everything except the tables and the lineage. */
    void saveWhole(ChangeWriter writer) {
        ByteWriter out = new ByteWriter();
        out.write(VERSION);
        out.writeText(history.system());
        out.writeVarint(history.timeline());
        out.writeVarint(publication);
        out.writeAll(names.entrySet(), type -> {
            out.writeText(type.getKey());
            out.writeAll(type.getValue(), out::writeLong);
        });
        writer.state(out.toByteArray());
    }

    static void save(KnownTable table, ChangeWriter writer) {
        ByteWriter out = new ByteWriter();
        out.write(VERSION);
        out.writeVarint(table.idOffset());
        write(table.shape(), out);
        out.writeText(table.settled());
        out.writeVarint(table.horizon());
        writer.state(TABLE + table.shape().name(), out.toByteArray());
    }

    static void save(long oid, TableName capturedAs, ChangeWriter writer) {
        ByteWriter out = new ByteWriter();
        SchemaCodec.write(capturedAs, out);
        writer.state(OID + oid, out.toByteArray());
    }

    /** Whether the state has an old format without parts, in which case every part has to be saved. */
    static boolean isInOnePiece(byte[] bytes) {
        return bytes.length > 0 && bytes[0] < 3;
    }

    static SourceState decode(byte[] bytes, Map<String, byte[]> parts) {
        ByteReader in = new ByteReader(bytes);
        int version = bytes.length == 0 ? 0 : in.readByte();
        if (version < 1 || version > VERSION) {
            throw new GapException("This log was not written from PostgreSQL by this release. Check the directory");
        }
        ServerHistory history = new ServerHistory(in.readText(), in.readSize());
        long publication = in.readVarint();
        Map<TableName, KnownTable> tables = new TreeMap<>();
        Map<Long, TableName> lineage = new HashMap<>();
        if (version < 3) {
            in.readAll(() -> new KnownTable(in.readSize(), readShape(in, version), "", 0))
                    .forEach(table -> tables.put(table.shape().name(), table));
            for (int left = in.readSize(); left > 0; left--) {
                lineage.put(in.readVarint(), SchemaCodec.readName(in));
            }
        }
        parts.forEach((name, content) -> {
            ByteReader part = new ByteReader(content);
            if (name.startsWith(OID)) {
                lineage.put(Long.parseLong(name.substring(OID.length())), SchemaCodec.readName(part));
            } else if (name.startsWith(TABLE)) {
                int ofPart = part.readByte();
                KnownTable table =
                        new KnownTable(part.readSize(), readShape(part, ofPart), part.readText(), part.readVarint());
                tables.put(table.shape().name(), table);
            }
        });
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
            out.writeText(partition.getValue().token());
            BoundsCodec.write(partition.getValue().bounds(), out);
        });
    }

    private static TableShape readShape(ByteReader in, int version) {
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
                in
                        .readAll(() -> Map.entry(
                                in.readVarint(),
                                new TableShape.Partition(
                                        in.readText(), version < 3 ? Bounds.ALL : BoundsCodec.read(in))))
                        .stream()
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
                column.declaration(),
                in.readVarint(),
                in.readBoolean(),
                in.readVarint());
    }
}
