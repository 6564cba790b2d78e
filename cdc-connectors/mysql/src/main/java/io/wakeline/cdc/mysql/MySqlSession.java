package io.wakeline.cdc.mysql;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceName;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One session: a connection for queries, one for the binary log once it is needed, and one for chunks during loads. */
final class MySqlSession implements SourceSession {
    private static final Duration IDLE_WAIT = Duration.ofMillis(100);
    private static final Duration BRIEF_WAIT = Duration.ofMillis(1);

    private record Barrier(long id, long place) {}

    private final Server server;
    private final SourceContext context;
    private final KnownTables known;
    private final TableTracker tracker;
    private final Charsets charsets;
    private final Chunks chunks;
    private final Transactions stream;
    private boolean starting;
    private Surveyor.@Nullable Findings findings;
    private @Nullable Barrier barrier;

    private MySqlSession(Server server, SourceContext context) {
        this.server = server;
        this.context = context;
        this.known = new KnownTables(context);
        this.tracker = new TableTracker(server, known, known::withholds);
        this.charsets = new Charsets(server::newLink);
        this.starting = context.resumeAfter().isEmpty();
        // A first start takes its position before its survey, so that the stream has every statement that the survey
        // may miss.
        Progress progress = new Progress(
                server,
                context.resumeAfter()
                        .map(point -> SourcePosition.read(point.position(), known.formerServer()))
                        .orElseGet(() -> SourcePosition.at(
                                server.id(),
                                server.problems().isEmpty()
                                        ? server.status(server.link()).place()
                                        : 0,
                                server.gtids(server.link()))));
        KeyLiterals keys = new KeyLiterals();
        this.chunks = new Chunks(server, tracker, progress, charsets, keys, context.log());
        this.stream = new Transactions(server, tracker, progress, charsets, keys, chunks);
        context.onAbort(() -> {
            stream.abort();
            charsets.close();
            server.close();
        });
    }

    static SourceSession open(SourceSettings settings, SourceContext context) {
        Server server = Server.connect(settings);
        try {
            return new MySqlSession(server, context);
        } catch (RuntimeException failure) {
            server.close();
            throw failure;
        }
    }

    @Override
    public Survey survey(Predicate<TableName> wanted) {
        findings = new Surveyor(server, context, known).survey(wanted);
        tracker.surveyed(findings.tables(), wanted, findings.place());
        chunks.tidy();
        return findings.survey();
    }

    /**
     * A new table gets the catalog's definition for now, so that its changes can be decoded until its load confirms
     * one.
     */
    @Override
    public void follow(Set<TableName> tables, ChangeWriter out) {
        Map<TableName, TableSpec> found = requireNonNull(findings).tables();
        Supplier<String> readAfter =
                Suppliers.memoize(() -> server.gtids(server.link()).toString());
        known.takeOfConnector()
                .forEach((name, logged) ->
                        tracker.takeOver(logged, Optional.ofNullable(found.get(name)), readAfter.get(), out));
        for (TableName table : tables) {
            if (starting) {
                tracker.trust(requireNonNull(found.get(table)), readAfter.get());
            } else if (known.of(table).spec().columns().isEmpty()) {
                tracker.expect(requireNonNull(found.get(table)));
            }
        }
        tracker.accept(server.acceptsCascades(), out);
        if (starting) {
            starting = false;
            stream.commit(out);
        }
        stream.commitIfDue(out);
    }

    @Override
    public boolean poll(ChangeWriter out) {
        chunks.giveWay();
        if (chunks.holdsStream()) {
            LockSupport.parkNanos(BRIEF_WAIT.toNanos());
            return false;
        } else if (chunks.reach(stream, out)) {
            return true;
        }
        boolean arrived = stream.poll(chunks.isBusy() ? BRIEF_WAIT : IDLE_WAIT, out);
        if (stream.hasReached(0)) {
            tracker.reach(stream.place(), out);
            stream.commitIfDue(out);
        }
        if (barrier != null && stream.hasReached(barrier.place())) {
            stream.commit(out);
            out.barrier(barrier.id());
            barrier = null;
        }
        return chunks.reach(stream, out) || arrived;
    }

    @Override
    public Optional<ChunkReader> chunks() {
        return Optional.of(chunks);
    }

    @Override
    public SourceName name() {
        return new SourceName(server.flavor().name().toLowerCase(Locale.ROOT), "");
    }

    @Override
    public Instant lastContact() {
        return stream.lastHeard().orElseGet(Instant::now);
    }

    @Override
    public Optional<Instant> heldBack() {
        return stream.heldBack();
    }

    @Override
    public long size(TableName table) {
        return Optional.ofNullable(requireNonNull(findings).listed().get(table))
                .map(CatalogReader.Listed::bytes)
                .orElse(0L);
    }

    @Override
    public void barrier(long id) {
        barrier = new Barrier(id, server.status(server.link()).place());
    }

    @Override
    public void acknowledge(byte[] position) {
        // The server keeps its binlog for a fixed time, regardless of who has read it.
    }

    @Override
    public void close() {
        try (server;
                charsets;
                stream) {
            chunks.close();
        }
    }
}
