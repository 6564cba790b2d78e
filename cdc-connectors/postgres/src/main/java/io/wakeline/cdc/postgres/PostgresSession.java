package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One session: a connection to the catalog, the replication stream, and for a load two more. */
final class PostgresSession implements SourceSession {
    private final SourceSettings settings;
    private final SourceContext context;
    private final LogId log;
    private final Connections connections;
    private final Database database;
    private final Slot slot;
    private final Publication publication;
    private final LiveCatalog catalog;
    private final OpenTransactions openTransactions;
    /** Tells our barriers from those of an earlier session, which the stream may still hold. */
    private final String barrierPrefix = "wakeline_" + UUID.randomUUID();

    /** What exists once the source has a position. */
    private record Following(TableTracker tracker, TransactionReader reader) {}

    private @Nullable Following following;
    private @Nullable TableLoad load;

    private PostgresSession(SourceSettings settings, SourceContext context, Connections connections) {
        this.context = context;
        this.settings = settings;
        this.log = context.log();
        this.connections = connections;
        this.database = connections.connect();
        this.slot = new Slot(database, log);
        this.openTransactions = new OpenTransactions(database);
        this.publication = new Publication(database, log, settings.publication());
        this.catalog = new LiveCatalog(database, publication.name());
    }

    static PostgresSession open(SourceSettings settings, SourceContext context) {
        Connections connections = new Connections(settings);
        context.onAbort(connections::abortAll);
        PostgresSession session = new PostgresSession(settings, context, connections);
        try {
            ServerCheck.requireSupported(session.database);
            context.resumeAfter()
                    .ifPresent(
                            point -> session
                                    .resume(SourceState.decode(point.state()), StreamPosition.of(point.position()))
                                    .reader()
                                    .stream());
            return session;
        } catch (RuntimeException failure) {
            session.close();
            throw failure;
        }
    }

    @Override
    public Survey survey(Predicate<TableName> wanted) {
        List<String> problems =
                new ArrayList<>(following == null ? ServerCheck.problems(database, settings, slot.name()) : List.of());
        Publication.Facts facts = publicationFacts(problems);
        TableTracker tracker = following == null ? tracker(formerState()) : following.tracker();
        List<TableSchema> tables = new ArrayList<>();
        Map<TableName, String> refusals = new HashMap<>();
        for (CatalogTable table : catalog.survey(wanted, facts).tables().values()) {
            tables.add(tracker.describe(table.shape()));
            List<String> unfit = TableCheck.problems(table, publication, facts, database.version());
            if (!unfit.isEmpty()) {
                refusals.put(table.shape().name(), String.join("\n", unfit));
            }
        }
        return new Survey(problems, tables, refusals, tracker.origins());
    }

    @Override
    public void follow(Set<TableName> tables, ChangeWriter out) {
        if (following == null) {
            create(tables);
        } else if (publication.keepOnly(tables)) {
            catalog.refresh();
        }
        following().tracker().review(tables, out);
        following().reader().commit(following().reader().position(), out);
    }

    @Override
    public boolean poll(ChangeWriter out) {
        try {
            return following().reader().poll(Long.MAX_VALUE, out);
        } catch (WakelineException failure) {
            if (!(failure instanceof RetryableException)
                    && !Database.stateOf(failure).isEmpty()) {
                // The server's own words for a lost slot or publication do not say what follows from it.
                slot.requireReaches(following().reader().position());
                publicationFacts(new ArrayList<>());
                if (Database.stateOf(failure).equals("22021")) {
                    throw Gaps.of(
                            "A row of this SQL_ASCII database holds text that is not UTF-8, which the server cannot send. Mend that row first");
                }
            }
            throw failure;
        }
    }

    @Override
    public Load load(Set<TableName> tables) {
        if (!openTransactions.haveEnded()) {
            return out -> false;
        }
        // The stream would time out while the snapshot waits for open transactions.
        following().reader().close();
        Database reader = connections.connect();
        TableLoad started =
                new TableLoad(reader, following().reader(), following().tracker());
        load = started;
        reader.allowSilence(settings.timeout().multipliedBy(10));
        try (Database replication = connections.connectForReplication()) {
            slot.shareSnapshot(replication, reader, settings)
                    .ifPresent(point -> started.prepare(point, tables, catalog));
        }
        return started;
    }

    @Override
    public Instant lastContact() {
        return following().reader().stream().lastContact();
    }

    @Override
    public OptionalLong retainedBytes() {
        return database
                .query(
                        "select pg_current_wal_lsn() - restart_lsn from pg_replication_slots where slot_name = ? and restart_lsn is not null",
                        row -> row.getLong(1),
                        slot.name())
                .stream()
                .mapToLong(Long::longValue)
                .findFirst();
    }

    @Override
    public long size(TableName table) {
        CatalogTable found = requireNonNull(catalog.view().tables().get(table));
        return database.queryOne(
                "select coalesce(sum(pg_table_size(o)), 0) from unnest(?::oid[]) o",
                row -> row.getLong(1),
                CatalogReader.oidArray(
                        Stream.concat(Stream.of(found.shape().oid()), found.shape().partitions().keySet().stream())));
    }

    /** The server's current position is no barrier: it lags behind asynchronous commits. A committed message is. */
    @Override
    public void barrier(long id) {
        database.query(
                "select pg_logical_emit_message(true, ?::text, ?::text)",
                row -> true,
                barrierPrefix,
                Long.toString(id));
    }

    @Override
    public void acknowledge(byte[] position) {
        following().reader().acknowledge(StreamPosition.of(position).lsn());
    }

    @Override
    public void keepAlive() {
        following().reader().keepAlive();
    }

    @Override
    public void close() {
        if (load != null) {
            load.close();
        }
        if (following != null) {
            following.reader().close();
        }
        database.close();
    }

    /** The publication comes first, since the slot can decode only what was published when it was written. */
    private void create(Set<TableName> tables) {
        try (Database replication = connections.connectForReplication()) {
            // A start that died before its first commit may have left a slot, which holds nothing that the log needs.
            slot.drop();
            publication.create(tables);
            catalog.refresh();
            long position = slot.create(replication, settings);
            SourceState former = formerState();
            SourceState state = new SourceState(
                    ServerHistory.of(replication),
                    publication.find().orElseThrow().oid(),
                    former.tables(),
                    former.lineage());
            resume(state, new StreamPosition(position, 0, 0)).tracker().markNew();
        } catch (RuntimeException failure) {
            try (Database fresh = new Connections(settings).connect()) {
                new Publication(fresh, log, settings.publication()).drop();
                new Slot(fresh, log).drop();
            } catch (RuntimeException also) {
                failure.addSuppressed(also);
            }
            throw failure;
        }
    }

    private SourceState formerState() {
        byte[] state = context.formerState();
        return state.length == 0
                ? new SourceState(new ServerHistory("", 0), 0, Map.of(), Map.of())
                : SourceState.decode(state);
    }

    private TableTracker tracker(SourceState state) {
        return new TableTracker(
                catalog,
                state,
                table -> context.registration(table)
                        .filter(CaptureRegistration::keepsDroppedPartitions)
                        .isPresent());
    }

    private Following resume(SourceState state, StreamPosition position) {
        TableTracker tracker = tracker(state);
        StreamOpener streams = new StreamOpener(connections, settings, slot, publication.name(), tracker);
        following = new Following(tracker, new TransactionReader(streams, tracker, barrierPrefix, position));
        return following;
    }

    private Publication.Facts publicationFacts(List<String> problems) {
        Optional<Publication.Facts> facts =
                following == null && publication.isOwn() ? Optional.of(publication.planned()) : publication.find();
        if (following != null
                && facts.map(Publication.Facts::oid).orElse(0L)
                        != following.tracker().publication()) {
            throw Gaps.of("Publication " + publication.name()
                    + " was dropped, or is not the one that the log was started with");
        }
        String name = Database.quote(publication.name());
        if (facts.isEmpty()) {
            problems.add("Publication " + publication.name() + " does not exist. Run: CREATE PUBLICATION " + name
                    + " WITH (publish_via_partition_root = true)");
        } else if (!facts.get().allOperations()) {
            problems.add("Publication " + publication.name() + " leaves out some operations. Run: ALTER PUBLICATION "
                    + name + " SET (publish = 'insert, update, delete, truncate')");
        }
        return facts.orElseGet(publication::planned);
    }

    private Following following() {
        return requireNonNull(following, "The session does not follow any tables yet");
    }
}
