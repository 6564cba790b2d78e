package io.wakeline.cdc.debezium;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.debezium.internal.StateHistory;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is stored with a commit besides the offset: the server's identity, the tables' schemas, and the connector's
 * history.
 */
final class BridgeState implements StateHistory.Store {
    private static final int VERSION = 101;

    private final Map<TableName, TableSchema> tables = new TreeMap<>();

    /**
     * The connector's thread adds to it. An entry may be ahead of the offset; the connector then skips it, and adds it
     * again.
     */
    private final Set<String> history = new LinkedHashSet<>();

    private String server = "";
    private int lastId;
    private boolean changed;

    BridgeState(byte[] stored) {
        if (stored.length > 0) {
            ByteReader in = new ByteReader(stored);
            if (in.readByte() != VERSION) {
                throw new GapException(
                        "This log was not written through Debezium by this release. Check the directory");
            }
            server = in.readText();
            lastId = in.readSize();
            in.readAll(() -> SchemaCodec.read(in)).forEach(table -> tables.put(table.table(), table));
            history.addAll(in.readAll(in::readText));
        }
    }

    synchronized void startOver(String newServer, Collection<TableSchema> schemas) {
        server = newServer;
        history.clear();
        tables.clear();
        schemas.forEach(this::remember);
        changed = true;
    }

    synchronized String server() {
        return server;
    }

    synchronized Map<TableName, TableSchema> tables() {
        return Map.copyOf(tables);
    }

    synchronized @Nullable TableSchema table(TableName name) {
        return tables.get(name);
    }

    synchronized void remember(TableSchema schema) {
        tables.put(schema.table(), schema);
        lastId = schema.columns().stream().mapToInt(Column::id).reduce(lastId, Math::max);
        changed = true;
    }

    synchronized void retain(Set<TableName> names) {
        changed |= tables.keySet().retainAll(names);
    }

    /** Gives a catalog column its previous id or, if the column is new, an id that has never been used. */
    synchronized Column identify(TableName table, Column column) {
        int id = Stream.ofNullable(tables.get(table))
                .flatMap(known -> known.columns().stream())
                .filter(old -> old.name().equals(column.name()))
                .findFirst()
                .map(Column::id)
                .orElse(lastId + column.id());
        return new Column(id, column.name(), column.type(), column.nullable(), column.expression(), column.sent());
    }

    @Override
    public synchronized List<String> history() {
        return List.copyOf(history);
    }

    @Override
    public synchronized void addHistory(String entry) {
        changed |= history.add(entry);
    }

    synchronized void saveIfChanged(ChangeWriter writer) {
        if (changed) {
            ByteWriter out = new ByteWriter();
            out.write(VERSION);
            out.writeText(server);
            out.writeVarint(lastId);
            out.writeAll(tables.values(), table -> SchemaCodec.write(table, out));
            out.writeAll(history, out::writeText);
            writer.state(out.toByteArray());
            changed = false;
        }
    }
}
