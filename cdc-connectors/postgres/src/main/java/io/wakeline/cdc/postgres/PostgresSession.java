package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.KeyOrder;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceName;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One session: a connection to the catalog, the replication stream, and one more while it loads. */
final class PostgresSession implements SourceSession {
    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);

    private final SourceSettings settings;
    private final SourceContext context;
    private final LogId log;
    private final Connections connections;
    private final Database database;
    private final Slot slot;
    private final Publication publication;
    private final LiveCatalog catalog;
    private final PublishFailures publishFailures;
    private final StandbyRole standbyRole;
    private final Surveyor surveyor;

    private final Ownership ownership;
    private final EventTables events;
    private final EarlyEvents earlyEvents;

    private Deadline nextProbe = Deadline.now();
    /** Distinguishes our barriers from those of an earlier session, which the stream may still contain. */
    private final String barrierPrefix = "wakeline_" + UUID.randomUUID();

    /** The parts that exist only once the source has a position. */
    private record Following(
            TableTracker tracker, TransactionReader reader, PostgresChunks chunks, VisibilityGate gate) {}

    private @Nullable Following following;
    private @Nullable Messages messages;

    /** The connection that has created a temporary slot, until the stream takes it. */
    private @Nullable Database slotOwner;

    private PostgresSession(
            SourceSettings settings,
            PublishFailures publishFailures,
            SourceContext context,
            Connections connections,
            Ownership ownership) {
        this.ownership = ownership;
        this.context = context;
        this.settings = settings;
        this.log = context.log();
        this.connections = connections;
        this.database = connections.connect();
        this.slot = new Slot(database, log, settings);

        this.publication = Publication.ofChanges(database, ownership, settings);
        this.catalog = new LiveCatalog(database, publication.name());
        this.events = new EventTables(database, context, publication, ownership);
        this.earlyEvents = new EarlyEvents(database, catalog, log);
        this.publishFailures = publishFailures;
        this.standbyRole = new StandbyRole(database, slot, settings);
        this.surveyor = new Surveyor(database, settings, context, publication, publishFailures);
    }

    static PostgresSession open(
            SourceSettings settings, PublishFailures publishFailures, SourceContext context, Ownership ownership) {
        ownership.require();
        Connections connections = new Connections(settings);
        context.onAbort(connections::abortAll);
        PostgresSession session = new PostgresSession(settings, publishFailures, context, connections, ownership);
        try {
            ServerCheck.requireSupported(session.database);
            session.standbyRole.review();
            context.resumeAfter().ifPresent(point -> {
                Following resumed = session.resume(
                        SourceState.decode(point.state(), context.stateParts()), SourcePosition.of(point.position()));
                if (SourceState.isInOnePiece(point.state())) {
                    resumed.tracker().known().markUnsaved();
                }
                resumed.reader().stream();
            });
            return session;
        } catch (RuntimeException failure) {
            session.close();
            throw failure;
        }
    }

    @Override
    public Survey survey(Predicate<TableName> wanted) {
        if (following == null) {
            slot.requireNotElsewhere();
        }
        List<Problem> problems = new ArrayList<>(
                following == null ? ServerCheck.problems(database, connections, settings, slot.name()) : List.of());
        Publication.Facts facts = publicationFacts(problems);
        if (following != null) {
            following.gate().refresh();
            if (events.review(publishFailures)) {
                following.reader().reopen();
            }
        } else if (settings.failover() && !new FailoverCheck(database, settings).listsStandbys()) {
            // After a failover there may be no standby yet, and capture must not wait for one.
            if (context.formerState().length == 0 || database.version() < 17) {
                problems.add(Problem.of(FailoverCheck.NO_STANDBYS));
            } else {
                LoggerFactory.getLogger(PostgresSession.class).warn(FailoverCheck.NO_STANDBYS);
            }
        }
        TableTracker tracker = following == null ? tracker(formerState()) : following.tracker();
        standbyRole.review();
        return messages()
                .addTo(
                        surveyor.survey(
                                problems,
                                catalog.survey(wanted, table -> surveyor.insistsOn(table, tracker), facts),
                                facts,
                                tracker,
                                this::needsNoIdentity),
                        wanted);
    }

    private boolean needsNoIdentity(TableShape table) {
        return events.has(table.name())
                && (publication.isOwn()
                        ? following == null || events.isStreamed()
                        : !table.membership().isEmpty());
    }

    @Override
    public void follow(Set<TableName> followed, ChangeWriter out) {
        Set<TableName> tables = messages().realOnes(followed);
        if (following == null) {
            create(tables);
        } else {
            if (events.keepOnly(tables, this::earlyEventsOf, publishFailures)) {
                catalog.refresh();
            }
            if (publication.keepOnly(
                    Sets.difference(tables, surveyor.onlyInserts()), this::earlyEventsOf, publishFailures)) {

                catalog.refresh();
            }
        }
        events.save(out);
        following().chunks().tidy();
        following().tracker().review(tables, out);
        following().reader().commit(following().reader().position(), out);
    }

    private Optional<Runnable> earlyEventsOf(TableName name) {
        return Optional.ofNullable(catalog.view().tables().get(name))
                .map(CatalogTable::shape)
                .filter(table ->
                        events.hasEarlyEvents(table, following().tracker().known()))
                .map(table -> () -> earlyEvents.emit(table));
    }

    @Override
    public boolean poll(ChangeWriter out) {
        try {
            following().chunks().giveWay();
            return following().reader().poll(out);
        } catch (WakelineException failure) {
            throw explained(failure);
        }
    }

    /** Adds the consequence and the remedy to a fatal stream error, since the server's message gives neither. */
    private WakelineException explained(WakelineException failure) {
        if (failure instanceof RetryableException
                || ServerErrors.stateOf(failure).isEmpty()) {
            return failure;
        }
        slot.requireReaches(following().reader().position());
        publicationFacts(new ArrayList<>());
        return ServerErrors.stateOf(failure).equals("22021")
                ? Gaps.of(
                        "A row of this SQL_ASCII database holds text that is not UTF-8, which the server cannot send. Fix that row first")
                : new WakelineException(
                        failure.getMessage()
                                + " If that cannot be fixed, capture can continue by reloading every table, which skips the changes up to then. Run: "
                                + Remedies.reloadAll(),
                        failure);
    }

    @Override
    public Optional<ChunkReader> chunks() {
        // The logger asks before the stream exists, and reads only once it does.
        return Optional.of(new ChunkReader() {
            @Override
            public Reading prepare(long marker, List<Chunk> chunks) {
                return following().chunks().prepare(marker, chunks);
            }

            @Override
            public Optional<BitSet> atOrBefore(KeyOrder order, List<Row> keys, Row limit) {
                return following().chunks().atOrBefore(order, keys, limit);
            }
        });
    }

    @Override
    public Instant lastContact() {
        return following().reader().stream().lastContact();
    }

    @Override
    public Optional<Instant> heldBack() {
        return following().gate().heldBack();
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
                "select coalesce(sum(case when " + Locks.isFree("c.oid")
                        + " then pg_table_size(c.oid) else relpages * 8192::bigint end), 0) from pg_class c where c.oid = any (?::oid[])",
                row -> row.getLong(1),
                CatalogReader.oidArray(found.shape().relations()));
    }

    /** Commits a message. The server's current position would not work, because it lags behind asynchronous commits. */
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
        following().reader().acknowledge(SourcePosition.of(position).lsn());
    }

    @Override
    public SourceName name() {
        return new SourceName(Declaration.POSTGRESQL, database.name());
    }

    @Override
    public void keepAlive() {
        following().chunks().giveWay();
        following().reader().keepAlive();
        // A server that shuts down waits for its streams to be read, and ours is not being read. It ends other
        // connections at once, so probing one detects the shutdown.
        if (nextProbe.passed()) {
            standbyRole.review();
            nextProbe = Deadline.after(PROBE_INTERVAL);
        }
    }

    @Override
    public void close() {
        try (database;
                Database unused = slotOwner) {
            if (following != null) {
                following.chunks().close();
                following.reader().release();
            }
        } catch (WakelineException lost) {
            LoggerFactory.getLogger(PostgresSession.class).debug("Could not advance the slot while closing", lost);
        }
    }

    /** The publication comes first, since the slot can decode only what was published when it was written. */
    private void create(Set<TableName> tables) {
        Database replication = connections.connectForReplication();
        slotOwner = slot.isTemporary() ? replication : null;
        try (Database closing = slot.isTemporary() ? null : replication) {

            // A start that died before its first commit may have left a slot, which holds nothing that the log needs.
            ownership.require();
            slot.drop();
            publication.create(Sets.difference(tables, surveyor.onlyInserts()), publication.planned(), publishFailures);
            events.create(tables, publishFailures);
            catalog.refresh();
            long position = slot.create(replication, settings);
            SourceState former = formerState();
            SourceState state = new SourceState(
                    ServerHistory.of(replication),
                    publication
                            .find()
                            .orElseThrow(() -> new RetryableException(
                                    "Publication " + publication.name() + " was dropped while the stream started."))
                            .oid(),
                    former.tables(),
                    former.lineage(),
                    former.names());
            TableTracker tracker =
                    resume(state, new SourcePosition(position, 0, 0)).tracker();
            tracker.known().markUnsaved();
            tracker.settle(tables);
            following().chunks().streamStartsWith(catalog.view());
        } catch (RuntimeException failure) {
            try (Database fresh = new Connections(settings).connect()) {
                Publication.dropOwn(fresh, ownership, settings);
                ownership.require();
                new Slot(fresh, log, settings).drop();
            } catch (RuntimeException also) {
                failure.addSuppressed(also);
            }
            throw failure;
        }
    }

    private SourceState formerState() {
        byte[] state = context.formerState();
        return state.length == 0
                ? new SourceState(new ServerHistory("", 0), 0, Map.of(), Map.of(), Map.of())
                : SourceState.decode(state, context.stateParts());
    }

    private TableTracker tracker(SourceState state) {
        return new TableTracker(catalog, new KnownTables(database, state), context::registration);
    }

    private Following resume(SourceState state, SourcePosition position) {
        TableTracker tracker = tracker(state);
        StreamOpener streams =
                new StreamOpener(this::connectForStream, settings, slot, standbyRole, events::publications, tracker);
        VisibilityGate gate = new VisibilityGate(database, position.unconfirmed());
        PostgresChunks chunks = new PostgresChunks(
                database, connections, catalog, tracker, gate, PgOutput.markerPrefix(barrierPrefix), ownership);
        Supplier<PgOutput> decoders =
                () -> new PgOutput(tracker, messages(), earlyEvents, new PartitionMoves(database), barrierPrefix);
        following = new Following(
                tracker,
                new TransactionReader(streams, tracker, decoders, position, gate, chunks, openTransactions()),
                chunks,
                gate);
        return following;
    }

    private Database connectForStream() {
        Database owner = slotOwner;
        slotOwner = null;
        if (owner == null && slot.isTemporary()) {
            throw new RetryableException(
                    "The stream from PostgreSQL at " + settings + " has to restart, which drops its temporary slot.");
        }
        return owner != null ? owner : connections.connectForReplication();
    }

    /** Version 14 sends empty transactions too, so there an {@link Overlap} would depend on whether one came in parts. */
    private @Nullable OpenTransactions openTransactions() {
        return context.scratch()
                .filter(scratch -> database.version() > 14)
                .map(scratch -> new OpenTransactions(database, scratch))
                .orElse(null);
    }

    private Publication.Facts publicationFacts(List<Problem> problems) {
        Optional<Publication.Facts> facts =
                following == null && publication.isOwn() ? Optional.of(publication.planned()) : publication.find();
        if (following != null
                && facts.map(Publication.Facts::oid).orElse(0L)
                        != following.tracker().known().publication()) {
            throw Gaps.of("Publication " + publication.name()
                    + " was dropped, or is not the one that the log was started with");
        }
        events.requireIntact();
        String name = Database.quote(publication.name());
        if (facts.isEmpty()) {
            problems.add(Problem.of(
                    "Publication " + publication.name() + " does not exist",
                    "CREATE PUBLICATION " + name + " WITH (publish_via_partition_root = true)"));
        } else if (!facts.get().allOperations()) {
            problems.add(Problem.of(
                    "Publication " + publication.name() + " leaves out some operations",
                    "ALTER PUBLICATION " + name + " SET (publish = 'insert, update, delete, truncate')"));
        }
        return facts.orElseGet(publication::planned);
    }

    private Messages messages() {
        if (messages == null) {
            messages = new Messages(settings.messages(), database);
        }
        return messages;
    }

    private Following following() {
        return requireNonNull(following, "The session does not follow any tables yet");
    }
}
