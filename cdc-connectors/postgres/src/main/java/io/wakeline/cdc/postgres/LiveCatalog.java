package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The catalog as it is now, read again only when the stream has moved past the last reading. */
final class LiveCatalog {
    private final Database database;
    private final String publication;
    private Predicate<TableName> wanted = table -> false;
    private Predicate<TableName> insisted = table -> false;
    private final PrintedExpressions expressions = new PrintedExpressions();
    private final Set<Map.Entry<Long, String>> foundEmpty = new HashSet<>();
    private long lastFoundEmpty;
    private boolean sendsGenerated;
    private CatalogView view = CatalogView.NONE;

    LiveCatalog(Database database, String publication) {
        this.database = database;
        this.publication = publication;
    }

    /** {@code ofExtensions} selects the extensions' tables that are wanted too. */
    CatalogView survey(Predicate<TableName> tables, Predicate<TableName> ofExtensions, Publication.Facts facts) {
        insisted = ofExtensions;
        wanted = tables;
        sendsGenerated = facts.sendsGenerated();
        return refresh();
    }

    CatalogView refresh() {
        long after = flushed();
        Map<TableName, CatalogTable> tables = inSnapshot(() -> reader(database).read(wanted));
        view = new CatalogView(tables, after, position("pg_current_wal_insert_lsn()"));
        return view;
    }

    CatalogView view() {
        return view;
    }

    boolean wants(TableName table) {
        return wanted.test(table);
    }

    /** A table as it is at some point after the commit at this position. Empty if it is gone. */
    Optional<CatalogTable> tableAfter(TableName table, long commit) {
        return commit < view.after()
                ? Optional.ofNullable(view.tables().get(table))
                : inSnapshot(() -> reader(database).read(table));
    }

    /** Makes readers for other connections, on any thread. */
    Function<Database, CatalogReader> readers() {
        boolean generated = sendsGenerated;
        return through -> new CatalogReader(through, publication, generated, expressions, table -> true);
    }

    PrintedExpressions expressions() {
        return expressions;
    }

    private CatalogReader reader(Database through) {
        return new CatalogReader(through, publication, sendsGenerated, expressions, insisted);
    }

    /**
     * Whether the server has this bug: before version 15, a stream decides only once whether to send a table. After it
     * has seen a write to a table, it keeps skipping the table once that is attached as a partition, or keeps sending
     * it under its former parent once it is detached.
     */
    boolean missesAttachments() {
        return database.version() < 15;
    }

    /** Whether a partition, since it was last attached, was ever found to have no pages and no past truncation. */
    boolean wasEmpty(TableShape table, long oid) {
        Map.Entry<Long, String> attachment =
                Map.entry(oid, requireNonNull(table.partitions().get(oid)).token());
        if (!foundEmpty.contains(attachment)
                && database.queryOne(
                        "select case when " + Locks.isFree("o")
                                + " then pg_relation_size(o) = 0 and pg_relation_filenode(o) = o end from (select ?::oid) t (o)",
                        row -> row.getBoolean(1),
                        oid)) {
            foundEmpty.add(attachment);
            lastFoundEmpty = position("pg_current_wal_insert_lsn()");
        }
        return foundEmpty.contains(attachment);
    }

    /**
     * Whether the table has a row that was written before a horizon. VACUUM FULL and CLUSTER keep each row's transaction id,
     * while a rewrite that can change values gives all rows its own. False if the table is locked.
     */
    boolean keptRows(TableName table, long horizon) {
        try {
            return database.inTransaction(() -> {
                database.execute("lock table only " + Database.quote(table) + " in access share mode nowait");
                return !database.query(
                                "select from (select age(xmin) from only " + Database.quote(table)
                                        + " limit 1000) r (made), (select ?::bigint) h (horizon)"
                                        + " where made > age((horizon % 4294967296)::text::xid) and pg_snapshot_xmax(pg_current_snapshot())::text::bigint - horizon < 2000000000 limit 1",
                                row -> true,
                                horizon)
                        .isEmpty();
            });
        } catch (WakelineException failure) {
            if (failure instanceof RetryableException
                    && !ServerErrors.stateOf(failure).equals(ServerErrors.LOCK_TIMEOUT)) {
                throw failure;
            }
            return false;
        }
    }

    /** No commit from this position on is reflected in the view, or in what was found empty. */
    long readBefore() {
        return Math.max(view.before(), lastFoundEmpty);
    }

    long flushed() {
        return position("pg_current_wal_flush_lsn()");
    }

    Map<Long, List<Declaration.Part>> types(Set<Long> oids) {
        return inSnapshot(() -> new DeclarationReader(database).types(oids));
    }

    /**
     * Retries, because the server prints expressions using the newest catalog, and fails if an object in one has just
     * been dropped.
     */
    private <T> T inSnapshot(Supplier<T> reads) {
        for (int attempt = 1; ; attempt++) {
            try {
                return database.inSnapshot(reads);
            } catch (WakelineException failure) {
                if (attempt == 5 || !Set.of("XX000", "22P03", "42704").contains(ServerErrors.stateOf(failure))) {
                    throw failure;
                }
            }
        }
    }

    ColumnType type(long oid, int modifier) {
        return new ColumnReader(database).type(oid, modifier);
    }

    private long position(String function) {
        return database.queryOne("select " + function, row -> Lsn.parse(row.getString(1)));
    }

    /**
     * Whether the server has this bug: before these minor versions, a stream that has seen a transaction which wrote to
     * a table before it was published keeps treating the table as unpublished.
     */
    boolean missesPublications() {
        return database.minorVersion() < Map.of(14, 18, 15, 13, 16, 9, 17, 5).getOrDefault(database.version(), 0);
    }
}
