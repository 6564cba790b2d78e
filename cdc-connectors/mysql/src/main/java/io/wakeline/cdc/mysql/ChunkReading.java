package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.Chunk;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads a set of chunks in one snapshot, on the load thread. It takes only each table's shared metadata lock.
 *
 * <p>MariaDB reports a snapshot's exact binlog position. MySQL does not, so there every transaction that the stream
 * delivers is treated as unseen. Binlog rows are complete, so it is harmless to patch a chunk with a change that it
 * already has.
 */
final class ChunkReading {
    private static final int ATTEMPTS = 20;

    /**
     * What the session knew when it requested the chunks. {@code xids} are the XA transactions that it had just seen
     * commit.
     */
    record Asked(long place, Gtids gtids, Set<String> xids) {}

    /**
     * Where the snapshot lies in the binlog.
     *
     * @param low the snapshot sees every transaction before this place
     * @param high the snapshot sees no transaction at or after this place
     * @param marker a place after every statement that changed the tables' definitions, unless {@code later} is set
     * @param later the GTIDs that the definitions may reflect, if the marker is at the snapshot itself; otherwise empty
     */
    record Window(long low, long high, long marker, String later, Instant time) {}

    private final Server server;
    private final Link link;
    private final Charsets charsets;
    private final KeyLiterals keys;
    private final Asked asked;

    /** The first XA commit in the stream. It can be in the binlog a moment before any snapshot sees it. */
    private final AtomicLong firstXa;

    private boolean reusable = true;

    ChunkReading(Server server, Link link, Charsets charsets, KeyLiterals keys, Asked asked, AtomicLong firstXa) {
        this.keys = keys;
        this.server = server;
        this.link = link;
        this.charsets = charsets;
        this.asked = asked;
        this.firstXa = firstXa;
    }

    boolean isLinkReusable() {
        return reusable;
    }

    /** Returns null if no snapshot yet sees everything that the stream has delivered. */
    @Nullable
    Window read(List<ChunkJob> jobs) {
        long exact = begin();
        if (exact < 0) {
            jobs.forEach(job -> job.chunk.postpone(
                    "a commit is in the binary log and cannot be read yet, as while it waits for a replica"));
            return null;
        }
        List<ChunkJob> locked = jobs.stream().filter(this::lock).toList();
        long end = server.status(link).place();
        boolean early = exact > 0 && exact < end && jobs.stream().anyMatch(ChunkJob::hasCascades);
        Window window = new Window(
                exact > 0 ? exact : asked.place(),
                exact > 0 ? exact : end,
                early ? exact : end,
                early ? server.gtids(link).toString() : "",
                Instant.ofEpochSecond(Long.parseLong(link.text("select unix_timestamp()"))));
        for (ChunkJob job : locked) {
            if (reusable && job.chunk.isWanted()) {
                attempt(job, () -> read(job, window));
            }
        }
        if (reusable) {
            link.execute("rollback");
        }
        return window;
    }

    /** Returns the snapshot's place, 0 if the server does not report it, or -1 if no snapshot is recent enough. */
    private long begin() {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            boolean mariaDb = server.flavor() == Flavor.MARIADB;
            boolean waits = mariaDb
                    ? !asked.xids().isEmpty()
                            && link.rows("xa recover").stream().anyMatch(this::isJustCommitted)
                    : !server.gtids(link).containsAll(asked.gtids());
            link.execute("start transaction with consistent snapshot, read only");
            long place = mariaDb ? VisibilityGate.snapshotPlace(link) : 0;
            if (!waits && (!mariaDb || place >= asked.place())) {
                return place;
            }
            link.execute("rollback");
            LockSupport.parkNanos(2_000_000);
        }
        return -1;
    }

    /** Takes a row of XA RECOVER: the format id, the lengths of the id's two parts, and those parts. */
    private boolean isJustCommitted(List<String> recovered) {
        String parts = HexFormat.of().formatHex(recovered.get(3).getBytes(UTF_8));
        return asked.xids().stream()
                .anyMatch(xid -> xid.replaceAll("(?i)x'|',|\\d+$", "").equalsIgnoreCase(parts));
    }

    private boolean lock(ChunkJob job) {
        return attempt(job, () -> link.execute("select 1 from " + Literals.name(job.chunk.table()) + " limit 0"));
    }

    private boolean attempt(ChunkJob job, Runnable work) {
        try {
            work.run();
            return true;
        } catch (ServerRefusal refusal) {
            switch (refusal.code()) {
                case ServerRefusal.LOCK_WAIT, ServerRefusal.DEADLOCK ->
                    job.chunk.postpone("it is locked, as by a migration");
                case ServerRefusal.NO_SUCH_TABLE, ServerRefusal.NO_SUCH_COLUMN, ServerRefusal.DEFINITION_CHANGED ->
                    job.chunk.postpone("it has changed while a chunk was read");
                case ServerRefusal.TABLE_DENIED, ServerRefusal.COLUMN_DENIED ->
                    job.chunk.fail("cannot be read by this user. Run: GRANT SELECT ON "
                            + Literals.name(job.chunk.table()) + " TO <user>.");
                // The server's message can contain a key's value.
                default -> job.chunk.fail("cannot be read: the server answered with the error " + refusal.code() + ".");
            }
            return false;
        }
    }

    private void read(ChunkJob job, Window window) {
        Chunk chunk = job.chunk;
        TableName name = chunk.table();
        CatalogReader catalog = new CatalogReader(link);
        // A later chunk uses the stream's definition, unless a statement left a collation to the server's default.
        boolean asKnown = chunk.after().isPresent()
                && job.known.trusted()
                && SortKey.of(job.known.spec()).columns().stream()
                        .noneMatch(column ->
                                column.type().holdsText() && column.collation().isEmpty());
        Map<TableName, CatalogReader.Listed> listed = asKnown ? Map.of() : catalog.list(List.of(name));
        TableSpec table = asKnown
                ? job.known.spec()
                : Optional.ofNullable(catalog.describe(listed, server.acceptsCascades())
                                .get(name))
                        .map(found -> found.succeeding(job.known.spec()))
                        .orElse(null);
        if (table == null
                || table.columns().stream()
                        .anyMatch(column -> column.column().type().kind() == ValueKind.OTHER)) {
            chunk.postpone("it has changed while a chunk was read");
            return;
        }
        if (!table.cascades().isEmpty() && !job.hasCascades()) {
            chunk.postpone("it has changed while a chunk was read");
            return;
        }
        job.found = table;
        TableSchema schema = table.schema();
        Optional<SortKey> key =
                Optional.of(table).filter(any -> !table.key().isEmpty()).map(SortKey::of);
        Optional<List<String>> cursor = chunk.after()
                .filter(last -> last.schema().columns().size() == table.key().size())
                .flatMap(last -> key.flatMap(sort -> sort.place(last, job.cursor())));
        // With no order, a load that has a cursor starts again.
        boolean placed = chunk.after().isEmpty() || cursor.isPresent();
        if (chunk.start(
                schema,
                key.filter(any -> placed).map(SortKey::order),
                transaction -> transaction < Math.min(window.low(), firstXa.get()))) {
            KeyLiterals.Recorder recorder = keys.recorderOf(table);
            RowQuery query = new RowQuery(schema, table.columns(), charsets, recorder);
            int[] references = TextReferences.columnsOf(table);
            for (Row wanted : chunk.keys()) {
                query.run(link, " where " + key.orElseThrow().equalTo(wanted), row -> {
                    chunk.addByKey(row);
                    return true;
                });
            }
            String rest = key.map(sort -> cursor.map(last -> " where " + sort.after(last))
                                    .orElse("") + sort.orderBy() + " limit " + chunk.limit())
                    .orElse("");
            reusable = query.run(link, rest, row -> {
                job.holds(TextReferences.othersIn(row, references));
                boolean taken = chunk.add(row);
                if (taken && recorder != KeyLiterals.Recorder.NONE) {
                    job.last = recorder.keyOf(row);
                }
                return taken;
            });
            chunk.finish(() -> Optional.ofNullable(listed.get(name))
                    .map(CatalogReader.Listed::rows)
                    .orElse(0L));
        }
    }
}
