package io.wakeline.cdc.mysql;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourcePoint;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the source stores with each commit: each table's definition at that point of the stream, and the XA transactions
 * that are prepared.
 *
 * <pre>
 * state    u8 102, list of: text XA id, text GTIDs before it was prepared, text its GTID
 * a part   table, u8 trusted, text GTIDs, list of former name,    under the table's name
 *          [u8 what its references hold, list of cursor: list of text, list of literal]
 * </pre>
 *
 * A state of version 101 is that of Debezium's connector: text server, varint last id, list of schema, and its history.
 */
final class KnownTables {
    private static final int VERSION = 102;
    private static final int OF_CONNECTOR = 101;

    /**
     * What is known about one table.
     *
     * @param trusted whether the stream's rows have this definition. If not, the table is stale or not loaded yet
     * @param readAfter if the catalog was read ahead of the stream, the transactions that it may already reflect
     * @param origins the table's former names, the latest last
     * @param cursors the keys at which its load may resume, if their texts do not show how the server stores them
     */
    record Known(
            TableSpec spec,
            boolean trusted,
            String readAfter,
            List<TableName> origins,
            TextReferences.Held references,
            List<StoredKey> cursors) {
        Known with(TableSpec next) {
            return new Known(next, trusted, readAfter, origins, references, cursors);
        }

        Known holding(TextReferences.Held now) {
            return new Known(spec, trusted, readAfter, origins, now, cursors);
        }

        Known withCursors(List<StoredKey> now) {
            return new Known(spec, trusted, readAfter, origins, references, now);
        }

        /**
         * Marks the definition untrusted. The next load is for all consumers and reads every row, so references are
         * reset.
         */
        Known doubted() {
            return new Known(spec, false, "", origins, TextReferences.Held.UNREAD, List.of());
        }
    }

    /** Where the rows of a prepared transaction lie in the binary log. */
    record Prepared(String before, String gtid) {}

    private final Map<TableName, Known> tables = new HashMap<>();
    private final Map<String, Prepared> prepared = new TreeMap<>();
    private final Map<TableName, TableSchema> ofConnector = new HashMap<>();
    private final Set<TableName> unsaved = new HashSet<>();

    private final SourceContext context;
    private boolean stateUnsaved;
    private String formerServer = "";
    private int formerLastId;

    KnownTables(SourceContext context) {
        this.context = context;
        ByteReader in =
                new ByteReader(context.resumeAfter().map(SourcePoint::state).orElseGet(context::formerState));
        int version = in.remaining() == 0 ? VERSION : in.readByte();
        if (version == OF_CONNECTOR) {
            formerServer = in.readText();
            formerLastId = in.readSize();
            in.readAll(() -> SchemaCodec.read(in)).forEach(table -> ofConnector.put(table.table(), table));
        } else if (version != VERSION) {
            throw new GapException("This log was written from another kind of database. Check the directory");
        } else if (in.remaining() > 0 && context.resumeAfter().isPresent()) {
            in.readAll(() -> Map.entry(in.readText(), new Prepared(in.readText(), in.readText())))
                    .forEach(each -> prepared.put(each.getKey(), each.getValue()));
        }
        context.stateParts().values().stream().map(ByteReader::new).forEach(part -> {
            Known known = new Known(
                    TableSpec.readFrom(part),
                    part.readBoolean(),
                    part.readText(),
                    part.readAll(() -> SchemaCodec.readName(part)),
                    TextReferences.Held.ofStored(part.remaining() == 0 ? 0 : part.readByte()),
                    part.remaining() == 0 ? List.of() : part.readAll(() -> StoredKey.readFrom(part)));
            tables.put(known.spec().name(), known);
        });
        stateUnsaved = version != VERSION || context.resumeAfter().isEmpty();
    }

    /** The server that Debezium's connector read; empty for a later state. */
    String formerServer() {
        return formerServer;
    }

    /** Whether the table has masks or a column list. */
    boolean withholds(TableName table) {
        return context.registration(table)
                .filter(CaptureRegistration::withholds)
                .isPresent();
    }

    Collection<Known> all() {
        return List.copyOf(tables.values());
    }

    Known of(TableName table) {
        return tables.getOrDefault(
                table, new Known(TableSpec.none(table), false, "", List.of(), TextReferences.Held.UNREAD, List.of()));
    }

    /** Gives the catalog's definition the column ids that the log has, or would assign. */
    TableSpec identify(TableSpec found) {
        TableSchema former = ofConnector.get(found.name());
        if (former == null || tables.containsKey(found.name())) {
            return found.succeeding(of(found.name()).spec());
        }
        List<ColumnSpec> logged = found.columns().stream()
                .flatMap(column -> former.find(column.name()).stream()
                        .map(old -> column.as(
                                old.id(),
                                old.type().kind() == column.column().type().kind()
                                        ? old.type()
                                        : column.column().type())))
                .toList();
        return found.succeeding(new TableSpec(found.name(), logged, List.of(), List.of(), "", formerLastId));
    }

    /** The tables that Debezium's connector has logged, for the first session after it. */
    Map<TableName, TableSchema> takeOfConnector() {
        Map<TableName, TableSchema> all = Map.copyOf(ofConnector);
        ofConnector.clear();
        return all;
    }

    void put(Known known) {
        if (!known.equals(tables.put(known.spec().name(), known))) {
            unsaved.add(known.spec().name());
        }
    }

    void prepare(String xid, Prepared where) {
        prepared.put(xid, where);
        stateUnsaved = true;
    }

    /** Null if it was prepared before the stream began. */
    @Nullable
    Prepared complete(String xid) {
        stateUnsaved = true;
        return prepared.remove(xid);
    }

    Set<TableName> unsaved() {
        return Set.copyOf(unsaved);
    }

    boolean isSaved() {
        return unsaved.isEmpty() && !stateUnsaved;
    }

    /** Call it before each commit. */
    void save(ChangeWriter writer) {
        if (stateUnsaved) {
            ByteWriter out = new ByteWriter();
            out.write(VERSION);
            out.writeAll(
                    prepared.entrySet(),
                    each -> List.of(
                                    each.getKey(),
                                    each.getValue().before(),
                                    each.getValue().gtid())
                            .forEach(out::writeText));
            writer.state(out.toByteArray());
        }
        for (TableName table : unsaved) {
            Known known = of(table);
            ByteWriter out = new ByteWriter();
            known.spec().writeTo(out);
            out.writeBoolean(known.trusted());
            out.writeText(known.readAfter());
            out.writeAll(known.origins(), origin -> SchemaCodec.write(origin, out));
            out.write(known.references().stored());
            // A key that may be masked is never written to disk, so such a table's load starts over after a restart.
            out.writeAll(withholds(table) ? List.<StoredKey>of() : known.cursors(), cursor -> cursor.writeTo(out));
            writer.state(table.toString(), out.toByteArray());
        }
        stateUnsaved = false;
        unsaved.clear();
    }
}
