package io.wakeline.cdc.postgres;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The publication that the stream reads: our own, of just the captured tables, or an administrator's, left as it is. */
final class Publication {
    private static final Logger LOG = LoggerFactory.getLogger(Publication.class);
    /** A lock is not to be had, or the table has just gone. The next survey tries again. */
    private static final Set<String> TRY_LATER = Set.of(Database.LOCK_TIMEOUT, "42P01", "3F000", "42704");

    /** Whether it sends all operations, sends partitions under their root's name, and sends generated columns. */
    record Facts(long oid, boolean allOperations, boolean viaRoot, boolean sendsGenerated) {}

    private final Database database;
    private final String name;
    private final boolean own;

    Publication(Database database, LogId log, @Nullable String administrators) {
        this.database = database;
        this.name = administrators == null ? "wakeline_" + log : administrators;
        this.own = administrators == null;
    }

    String name() {
        return name;
    }

    boolean isOwn() {
        return own;
    }

    Optional<Facts> find() {
        return database
                .query(
                        "select oid, pubinsert and pubupdate and pubdelete and pubtruncate, pubviaroot, "
                                + (database.version() >= 18 ? "pubgencols = 's'" : "false")
                                + " from pg_publication where pubname = ?",
                        row -> new Facts(row.getLong(1), row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)),
                        name)
                .stream()
                .findFirst();
    }

    /** What our own publication will be like once it exists. */
    Facts planned() {
        return new Facts(0, true, true, database.version() >= 18);
    }

    /** Replaces our own publication with one of these tables. */
    void create(Collection<TableName> tables) {
        if (own) {
            drop();
            // From 18 on, a table with whole before images cannot be updated unless its generated columns are
            // published.
            database.execute("create publication " + Database.quote(name)
                    + (tables.isEmpty() ? "" : " for table " + list(tables))
                    + " with (publish_via_partition_root = true"
                    + (planned().sendsGenerated() ? ", publish_generated_columns = stored)" : ")"));
        }
    }

    /** Brings our own publication in line, and returns whether that changed it. */
    boolean keepOnly(Set<TableName> tables) {
        if (!own) {
            return false;
        }
        Set<TableName> published =
                Set.copyOf(database.query("""
                select n.nspname, c.relname
                  from pg_publication p join pg_publication_rel r on r.prpubid = p.oid
                  join pg_class c on c.oid = r.prrelid join pg_namespace n on n.oid = c.relnamespace
                 where p.pubname = ?""", row -> new TableName(row.getString(1), row.getString(2)), name));
        published.stream().filter(table -> !tables.contains(table)).forEach(table -> alter("drop", table));
        tables.stream().filter(table -> !published.contains(table)).forEach(table -> alter("add", table));
        return !published.equals(tables);
    }

    void drop() {
        if (own) {
            database.execute("drop publication if exists " + Database.quote(name));
        }
    }

    private void alter(String verb, TableName table) {
        try {
            database.execute(
                    "alter publication " + Database.quote(name) + " " + verb + " table " + list(List.of(table)));
        } catch (WakelineException failure) {
            if (!TRY_LATER.contains(Database.stateOf(failure))) {
                throw failure;
            }
            LOG.warn("Cannot {} table {} in the publication yet. {}", verb, table, failure.getMessage());
        }
    }

    /** Without ONLY, a table's heirs would be published too. Partitions are, either way. */
    private static String list(Collection<TableName> tables) {
        return tables.stream().map(table -> "only " + Database.quote(table)).collect(Collectors.joining(", "));
    }
}
