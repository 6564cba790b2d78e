package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * Watches the objects that {@code regclass} and similar types refer to. A row stores the object's oid but is sent with
 * its name, so a rename or a drop changes rows without logging them. For each such type that a table uses, this keeps a
 * hash of every object's oid and name.
 */
final class NamedObjects {
    private static final int MAX_CHECKED = 10_000;

    /**
     * The catalog to query for each type. pg_authid is not readable, and pg_roles does not show which transaction
     * created a role.
     */
    private static final Map<String, String> CATALOGS = Map.ofEntries(
            Map.entry("regclass", "pg_class where relpersistence <> 't' and relnamespace <> 'pg_toast'::regnamespace"),
            Map.entry("regtype", "pg_type where not pg_is_other_temp_schema(typnamespace)"),
            Map.entry("regproc", "pg_proc where not pg_is_other_temp_schema(pronamespace)"),
            Map.entry("regprocedure", "pg_proc where not pg_is_other_temp_schema(pronamespace)"),
            Map.entry("regoper", "pg_operator"),
            Map.entry("regoperator", "pg_operator"),
            Map.entry("regconfig", "pg_ts_config"),
            Map.entry("regdictionary", "pg_ts_dict"),
            Map.entry("regcollation", "pg_collation"),
            Map.entry("regnamespace", "pg_namespace"),
            Map.entry("regrole", "(select oid, '2'::xid as xmin from pg_roles) r"));

    private final Database database;
    private final Map<String, Set<Long>> seen = new HashMap<>();
    private final Map<List<String>, Boolean> checked = new HashMap<>();
    private final Map<String, List<String>> younger = new HashMap<>();
    private int lastXid;
    private boolean changed;

    NamedObjects(Database database, Map<String, Set<Long>> stored) {
        this.database = database;
        stored.forEach((type, names) -> seen.put(type, new HashSet<>(names)));
    }

    /** The types of a column that stand for named objects. */
    static Set<String> typesIn(CatalogTable table, Attribute column) {
        return table.builtInsOf(column).stream()
                .map(type -> type.equals("aclitem") ? "regrole" : type)
                .filter(CATALOGS::containsKey)
                .collect(Collectors.toSet());
    }

    Map<String, Set<Long>> state() {
        return seen;
    }

    /** Whether the state has changed since the last call. */
    boolean takeChanged() {
        boolean was = changed;
        changed = false;
        return was;
    }

    /** Reports each table that may refer to an object that was renamed or dropped. */
    void review(Collection<CatalogTable> tables, BiConsumer<TableName, String> stale) {
        Map<String, Set<TableName>> users = new HashMap<>();
        for (CatalogTable table : tables) {
            table.shape().columns().stream()
                    .flatMap(column -> typesIn(table, column).stream())
                    .forEach(type -> users.computeIfAbsent(type, unused -> new TreeSet<>())
                            .add(table.shape().name()));
        }
        changed |= seen.keySet().retainAll(users.keySet());
        users.forEach((type, names) -> {
            Set<Long> now = read(type);
            Set<Long> before = seen.put(type, now);
            changed |= !now.equals(before);
            if (before != null && !now.containsAll(before)) {
                names.forEach(table ->
                        stale.accept(table, "an object that its " + type + " values may name was renamed or dropped"));
            }
        });
        checked.clear();
    }

    /** Records the objects created since the last review. Call it before writing rows that may name them. */
    void extend() {
        seen.forEach((type, names) -> changed |= names.addAll(read(type)));
    }

    /**
     * Whether a value sent in this transaction certainly still names the same object. An object that is no older than
     * the transaction may have taken its name from an object that no review has seen.
     */
    boolean stillHolds(Cell cell, Set<String> kinds, int xid) {
        String type = cell.column().type().sourceName();
        if (checked.size() > MAX_CHECKED) {
            checked.clear();
        }
        return checked.computeIfAbsent(List.of(type, cell.asText()), unused -> lookUp(type, cell.asText(), kinds, xid));
    }

    private boolean lookUp(String type, String value, Set<String> kinds, int xid) {
        if (xid != lastXid) {
            lastXid = xid;
            extend();
            younger.clear();
            seen.keySet().forEach(kind -> younger.put(kind, namesSince(kind, xid)));
        }
        String text = unquoted(value);
        if (kinds.stream()
                .flatMap(kind -> younger.getOrDefault(kind, List.of()).stream())
                .anyMatch(text::contains)) {
            return false;
        }
        try {
            return database.queryOne(
                    "select v::" + type + "::text = v from (select ?::text) t (v)", row -> row.getBoolean(1), value);
        } catch (RetryableException lost) {
            throw lost;
        } catch (WakelineException unknownName) {
            // We cannot look up a name in a schema that we lack USAGE on. Assume that it is still valid.
            return ServerErrors.stateOf(unknownName).equals("42501");
        }
    }

    private List<String> namesSince(String type, int xid) {
        return database.query(
                "select oid::" + type + " from (select oid, xmin as made from " + CATALOGS.get(type)
                        + ") t where age(made) between 0 and age(?::text::xid)",
                row -> unquoted(row.getString(1)),
                Integer.toUnsignedString(xid));
    }

    /** Arrays and composites quote a name again. */
    private static String unquoted(String text) {
        return text.replace("\"", "").replace("\\", "");
    }

    /** Of the objects that initdb creates, only the schema public and the first role are ever renamed. */
    private Set<Long> read(String type) {
        String filter = type.equals("regnamespace") || type.equals("regrole") ? "" : " where oid >= 16384";
        return new HashSet<>(database.query(
                "select hashtextextended(oid || ' ' || oid::" + type + ", 0) from (select oid from "
                        + CATALOGS.get(type) + ") t" + filter,
                row -> row.getLong(1)));
    }
}
