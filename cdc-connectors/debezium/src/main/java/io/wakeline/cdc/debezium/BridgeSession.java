package io.wakeline.cdc.debezium;

import com.google.common.base.Splitter;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceName;
import io.wakeline.cdc.spi.SourcePoint;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * One session: a connection for the catalog, and a connector that is started when it is first needed. A connector takes
 * a snapshot only when it starts with no offset, so a load is always of every table, and starts the stream afresh.
 */
final class BridgeSession implements SourceSession {
    static final Duration TIMEOUT = Duration.ofMinutes(1);

    private static final Duration SETTLE_INTERVAL = Duration.ofMillis(200);

    private interface Work<T> {
        T run() throws SQLException;
    }

    private record Reading(RunningConnector connector, Transactions transactions) {}

    /** A requested barrier. Its place is known once the server has copied everything committed before the request. */
    private record Barrier(long id, Preset.Copying copying, Optional<BigInteger> place) {}

    private final Server server;
    private final Preset preset;
    private final SourceContext context;
    private final String id;
    private final BridgeState state;
    private final Connection connection;
    private final ServerCatalog catalog;
    private final Map<TableName, TableSchema> surveyed = new TreeMap<>();
    private Set<TableName> followed = Set.of();
    private @Nullable Reading stream;
    private @Nullable Barrier barrier;
    private @Nullable Standstill standstill;
    private @Nullable GapException unsupportedChange;
    private Instant lastContact = Instant.now();
    private Instant lastSettled = Instant.EPOCH;
    private Deadline nextLook = Deadline.now();

    BridgeSession(Server server, SourceContext context) {
        this.server = server;
        this.preset = server.preset();
        this.context = context;
        this.id = Server.idOf(context.log());
        this.state =
                new BridgeState(context.resumeAfter().map(SourcePoint::state).orElseGet(context::formerState));
        this.connection = server.connect();
        this.catalog = new ServerCatalog(preset, connection);
    }

    @Override
    public Survey survey(Predicate<TableName> wanted) {
        Survey found = ask(() -> catalog.survey(wanted, this::listed));
        surveyed.clear();
        for (TableSchema table : found.tables()) {
            surveyed.put(
                    table.table(),
                    table.toBuilder()
                            .columns(table.columns().stream()
                                    .map(column -> state.identify(table.table(), column))
                                    .toList())
                            .build());
        }
        if (!preset.beatsWhenIdle()) {
            lastContact = Instant.now();
        }
        return new Survey(
                found.problems(),
                List.copyOf(surveyed.values()),
                found.refusals(),
                Map.of(),
                Map.of(),
                found.fingerprint());
    }

    /**
     * An unsupported schema change fails the next poll rather than this call, because a load of every table fixes it.
     */
    @Override
    public void follow(Set<TableName> tables, ChangeWriter out) {
        followed = Set.copyOf(tables);
        if (context.resumeAfter().isEmpty()) {
            Reading first = startOver(false);
            while (first.transactions().inSnapshot()) {
                read(first, out);
            }
        }
        state.tables().forEach((name, known) -> {
            TableSchema now = surveyed.get(name);
            if (context.registration(name).isPresent()
                    && (now == null || !TableSchemas.stillFits(known, now) || hasUnsentColumn(known, now))) {
                unsupportedChange = Failures.altered(name, "was altered, renamed or dropped");
            }
        });
        if (unsupportedChange == null) {
            state.retain(followed);
        }
    }

    @Override
    public Load load(Set<TableName> tables) {
        if (!tables.equals(followed)) {
            throw new GapException("This source can only load all of its tables together, and " + tables
                    + " would need a separate load. " + Failures.startOver());
        }
        stop();
        Standstill still = new Standstill(server, tables);
        standstill = still;
        return out -> {
            if (stream == null) {
                if (ask(still::reach)) {
                    startOver(true);
                    out.begin(Instant.now());
                    new TreeMap<>(state.tables()).values().forEach(out::startLoad);
                }
                return true;
            }
            Transactions snapshot = stream.transactions();
            read(stream, out);
            return snapshot.inSnapshot();
        };
    }

    @Override
    public boolean poll(ChangeWriter out) {
        if (unsupportedChange != null) {
            throw unsupportedChange;
        }
        Reading current = stream == null ? resume() : stream;
        Transactions transactions = current.transactions();
        boolean arrived = read(current, out);
        if (!arrived && preset.beatsWhenIdle() && lastContact.plus(TIMEOUT).isBefore(Instant.now())) {
            throw new RetryableException("The connector has been silent for " + TIMEOUT.toSeconds() + " s.");
        } else if (!arrived
                && (barrier != null || transactions.isOpen())
                && lastSettled.plus(SETTLE_INTERVAL).isBefore(Instant.now())) {
            lastSettled = Instant.now();
            ask(() -> {
                transactions.settle(connection, out);
                return true;
            });
        }
        if (barrier != null && barrier.place().isEmpty() && nextLook.passed()) {
            nextLook = Deadline.after(SETTLE_INTERVAL);
            barrier = ask(barrier.copying()::isDone)
                    ? new Barrier(
                            barrier.id(),
                            barrier.copying(),
                            Optional.of(ask(() -> preset.present(connection, followed))))
                    : barrier;
        }
        if (barrier != null && barrier.place().filter(transactions::hasReached).isPresent()) {
            out.barrier(barrier.id());
            barrier = null;
        }
        return arrived;
    }

    @Override
    public Instant lastContact() {
        return lastContact;
    }

    @Override
    public void barrier(long barrierId) {
        barrier = new Barrier(barrierId, ask(() -> preset.copying(connection)), Optional.empty());
    }

    @Override
    public SourceName name() {
        String kind = Splitter.on('.').splitToList(preset.connectorClass()).get(3);
        return new SourceName(kind, Objects.toString(ask(connection::getCatalog), ""));
    }

    @Override
    public void acknowledge(byte[] position) {
        if (stream != null && !stream.transactions().inSnapshot()) {
            stream.connector().acknowledge(Offsets.decode(position));
        }
    }

    @Override
    public void close() {
        stop();
        Optional.ofNullable(standstill).ifPresent(Standstill::close);
        try {
            connection.close();
        } catch (SQLException alreadyLost) {
            // Nothing was pending on it.
        }
    }

    private Reading startOver(boolean withRows) {
        stop();
        unsupportedChange = null;
        state.startOver(
                ask(() -> {
                    preset.drop(connection, id);
                    return preset.identity(connection);
                }),
                followed.stream().map(surveyed::get).toList());
        return start(Map.of(), withRows);
    }

    private Reading resume() {
        if (!ask(() -> preset.identity(connection)).equals(state.server())) {
            throw new GapException(
                    "This is not the server that the log was written from. Check the URL. If it is right: "
                            + Failures.startOver());
        }
        Map<String, ?> offset =
                Offsets.decode(context.resumeAfter().orElseThrow().position());
        for (TableName table : state.tables().keySet()) {
            if (ask(() -> preset.hasLost(connection, table, offset))) {
                throw new GapException(
                        "The server has pruned changes of " + table + " that the log lacks. " + Failures.startOver());
            }
        }
        return start(offset, false);
    }

    private Reading start(Map<String, ?> offset, boolean withRows) {
        Map<String, String> properties =
                ConnectorProperties.of(server, id, state.tables().values(), this::listed, withRows);
        stream = new Reading(
                new RunningConnector(preset, properties, offset, state),
                new Transactions(preset, state, new TableSchemas(state, catalog, this::listed), offset));
        lastContact = Instant.now();
        return stream;
    }

    private void stop() {
        if (stream != null) {
            stream.connector().close();
            stream = null;
        }
    }

    private boolean read(Reading from, ChangeWriter out) {
        SourceRecord record = from.connector().next();
        return record != null
                && ask(() -> {
                    lastContact = Instant.now();
                    if (standstill != null && from.transactions().allowsUnlock(record)) {
                        standstill.release();
                        standstill = null;
                    }
                    from.transactions().accept(record, out);
                    return true;
                });
    }

    /** Whether there is a new column that rows may have been given values in before the server began to capture it. */
    private boolean hasUnsentColumn(TableSchema known, TableSchema now) {
        return !preset.sendsNewColumns()
                && now.columns().stream()
                        .anyMatch(column -> listed(now.table()).test(column.name())
                                && known.find(column.name()).isEmpty());
    }

    private Predicate<String> listed(TableName table) {
        List<String> columns =
                context.registration(table).map(CaptureRegistration::columns).orElse(List.of());
        return name -> columns.isEmpty() || columns.stream().anyMatch(name::equalsIgnoreCase);
    }

    private <T> T ask(Work<T> work) {
        try {
            return work.run();
        } catch (SQLException failure) {
            throw Failures.of(failure, preset);
        }
    }
}
