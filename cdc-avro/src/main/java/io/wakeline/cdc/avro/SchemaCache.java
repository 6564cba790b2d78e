package io.wakeline.cdc.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.InstanceState;
import io.wakeline.cdc.spi.file.FolderName;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.avro.Schema;

/**
 * The Avro schemas that one instance has published, under {@code schemas/TABLE/NNNNNN.avsc} in its state. A new schema
 * is added automatically if older messages can be read correctly with it. An incompatible schema is saved as
 * {@code refused.avsc} and stops the instance, until it is {@linkplain #reset accepted}.
 */
public final class SchemaCache {
    private static final String ROOT = "schemas/";
    private static final String NAME = "table";
    private static final String REFUSED = "refused.avsc";

    /** A table's latest schema, and the one that stopped the instance, if any did. */
    public record Entry(TableName table, int version, String schema, Optional<String> refused) {}

    private final InstanceState state;

    private SchemaCache(InstanceState state) {
        this.state = state;
    }

    /** Returns the cache that is stored in an instance's own folder. */
    public static SchemaCache of(Path instanceDirectory) {
        return of(InstanceState.in(instanceDirectory));
    }

    /** Returns the cache that is stored in an instance's state, wherever that state is kept. */
    public static SchemaCache of(InstanceState state) {
        return new SchemaCache(state);
    }

    /** Returns one entry for each table in the cache. Changes nothing. */
    public List<Entry> report() {
        List<Entry> entries = new ArrayList<>();
        for (String key : state.keys(ROOT).stream()
                .filter(key -> key.endsWith("/" + NAME))
                .toList()) {
            TableName table = TableName.parse(text(key).orElseThrow());
            List<String> versions = versions(table);
            if (!versions.isEmpty()) {
                entries.add(new Entry(
                        table, versions.size(), versions.get(versions.size() - 1), text(prefixOf(table) + REFUSED)));
            }
        }
        return entries;
    }

    /** Accepts the refused schemas of these tables, and returns the tables that had one. */
    public List<TableName> reset(TablePattern tables) {
        List<Entry> refused = report().stream()
                .filter(entry -> entry.refused().isPresent() && tables.matches(entry.table()))
                .toList();
        for (Entry entry : refused) {
            add(entry.table(), entry.version() + 1, entry.refused().orElseThrow());
            state.remove(prefixOf(entry.table()) + REFUSED);
        }
        return refused.stream().map(Entry::table).toList();
    }

    /**
     * Removes these tables' schemas, so that each table's next schema is accepted as its first. Returns the tables that
     * were cleared.
     */
    public List<TableName> clear(TablePattern tables) {
        List<TableName> cleared =
                report().stream().map(Entry::table).filter(tables::matches).toList();
        cleared.forEach(table -> state.keys(prefixOf(table)).forEach(state::remove));
        return cleared;
    }

    void follow(String instance, TableSchema table, Schema schema) {
        String text = schema.toString();
        List<String> versions = versions(table.table());
        // A replay can bring back an earlier version.
        if (versions.contains(text)) {
            return;
        }
        Optional<String> problem = versions.stream()
                .reduce((earlier, later) -> later)
                .flatMap(older -> Compatibility.problem(new Schema.Parser().parse(older), schema, table.formerNames()));
        if (problem.isPresent()) {
            state.put(prefixOf(table.table()) + REFUSED, text.getBytes(UTF_8));
            throw new WakelineException("Older messages of " + table.table()
                    + " would be misread with its new Avro schema: " + problem.get()
                    + ". Once its consumers are ready, run: " + Remedies.acceptSchema(instance, table.table()));
        }
        state.put(prefixOf(table.table()) + NAME, table.table().toString().getBytes(UTF_8));
        add(table.table(), versions.size() + 1, text);
    }

    private void add(TableName table, int version, String text) {
        state.put(prefixOf(table) + String.format(Locale.ROOT, "%06d.avsc", version), text.getBytes(UTF_8));
    }

    private List<String> versions(TableName table) {
        return state.keys(prefixOf(table)).stream()
                .filter(key -> key.matches(".*/\\d+\\.avsc"))
                .flatMap(key -> text(key).stream())
                .toList();
    }

    private Optional<String> text(String key) {
        return state.get(key).map(bytes -> new String(bytes, UTF_8));
    }

    private static String prefixOf(TableName table) {
        return ROOT + FolderName.of(table) + "/";
    }
}
