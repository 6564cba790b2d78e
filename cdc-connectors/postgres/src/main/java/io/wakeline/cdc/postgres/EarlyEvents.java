package io.wakeline.cdc.postgres;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers the events that were inserted into a new table before it could be published, for example by the migration
 * that created it. The transaction that publishes the table locks out its writers, and copies its rows into the WAL as
 * logical messages. So each event arrives exactly once, before all later events, even across crashes. The messages hold
 * what pgoutput would have sent.
 */
final class EarlyEvents {
    private static final Logger LOG = LoggerFactory.getLogger(EarlyEvents.class);

    /** A cell as pgoutput sends it. Unlike a cast to text, format() uses the type's output function. */
    private static final String CELL = """
            case when num_nulls({column}) = 1 then 'n'::bytea else (select 't'::bytea || int4send(length(v)) || v
                from convert_to(format('%s', {column}), 'UTF8') v) end""";

    private static final String PUBLISHED_BY = """
            select from pg_publication_rel r join pg_publication p on p.oid = prpubid
             where pubname in (?, ?) and r.xmin::text = ? limit 1""";

    private static final String DELETED_ROWS = "select from unnest(?::oid[]) t where pg_stat_get_tuples_deleted(t) > 0";

    /** Waiting for a table's lock blocks new writers, so a long wait that times out is not repeated for {@link #LONG_WAIT_PAUSE}. */
    private static final Duration LONG_WAIT = Duration.ofSeconds(3);

    private static final Duration SHORT_WAIT = Duration.ofMillis(100);
    private static final Duration LONG_WAIT_PAUSE = Duration.ofSeconds(30);

    private final Map<Long, Deadline> nextLongWait = new HashMap<>();
    private final Database database;
    private final LiveCatalog catalog;
    private final LogId log;
    private int checkedXid;
    private boolean genuine;

    EarlyEvents(Database database, LiveCatalog catalog, LogId log) {
        this.database = database;
        this.catalog = catalog;
        this.log = log;
    }

    /** Copies the table's rows into the WAL. Call it in the transaction that publishes the table. */
    void emit(TableShape surveyed) {
        String rows = CopyReader.rowsOf(surveyed.name(), surveyed.partitioned());
        awaitWriters(surveyed, rows);
        TableShape table = catalog.readers()
                .apply(database)
                .read(surveyed.name())
                .map(CatalogTable::shape)
                .filter(now -> now.oid() == surveyed.oid())
                .orElseThrow(
                        () -> new WakelineException("The table was dropped or replaced while it was being published."));
        Relation relation = Relation.of(table);
        ByteWriter insert = new ByteWriter();
        insert.write('I');
        insert.writeInt((int) table.oid());
        insert.write('N');
        Relation.writeCount(relation.fields().size(), insert);
        String cells = relation.fields().stream()
                .map(field -> " || " + CELL.replace("{column}", "r." + Database.quote(field.name())))
                .collect(Collectors.joining());
        String emit = "pg_logical_emit_message(true, " + Database.literal(prefix()) + ", ";
        database.execute("select " + emit + literal(relation.toMessage()) + ")");
        database.execute("select count(" + emit + literal(insert.toByteArray()) + cells + ")) from (select * from "
                + rows + " order by " + insertionOrder(table) + ") r");
        LOG.warn(
                "Table {} is new, so its existing rows are delivered as events. Rows that were already deleted are missed",
                table.name());
    }

    /**
     * Waits for the table's open writers, which loses no event while the table keeps its rows. If an earlier wait
     * failed and rows are being deleted, it stops waiting, because that loses fewer events.
     */
    private void awaitWriters(TableShape table, String rows) {
        Deadline next = nextLongWait.get(table.oid());
        Duration wait = SHORT_WAIT;
        if (next != null
                && !database.query(DELETED_ROWS, row -> true, CatalogReader.oidArray(table.relations()))
                        .isEmpty()) {
            LOG.warn(
                    "Table {} is published while transactions that write to it are open. The events that they have inserted so far are missed",
                    table.name());
            database.execute("set local lock_timeout = " + wait.toMillis());
            return;
        } else if (next == null || next.passed()) {
            nextLongWait.put(table.oid(), Deadline.after(LONG_WAIT_PAUSE));
            wait = LONG_WAIT;
        }
        database.execute("set local lock_timeout = " + wait.toMillis() + "; lock table " + rows + " in share mode");
        nextLongWait.remove(table.oid());
    }

    /**
     * The server does not record the commit order of rows. A sequence gives the insert order, and the physical order of
     * a new table approximates it.
     */
    private static String insertionOrder(TableShape table) {
        return table.columns().stream()
                .filter(column -> column.declaration().counter().isPresent())
                .map(column -> Database.quote(column.name()))
                .findFirst()
                .orElse(table.partitioned() ? "age(xmin) desc, ctid" : "ctid");
    }

    /**
     * Whether a message carries early events. Any role can send a message, so it counts only if its transaction
     * published a table.
     */
    boolean owns(String prefix, int xid) {
        if (!prefix.equals(prefix())) {
            return false;
        }
        if (xid != checkedXid) {
            checkedXid = xid;
            genuine = !database.query(
                            PUBLISHED_BY,
                            row -> true,
                            Slot.nameOf(log),
                            Publication.nameOfInserts(log),
                            Integer.toUnsignedString(xid))
                    .isEmpty();
            if (!genuine) {
                LOG.warn(
                        "The first events of a new table are not delivered, because that table is not published any more");
            }
        }
        return genuine;
    }

    private String prefix() {
        return Slot.nameOf(log) + "_early";
    }

    private static String literal(byte[] bytes) {
        return "decode('" + HexFormat.of().formatHex(bytes) + "', 'hex')";
    }
}
