package io.wakeline.cdc.extract.internal.read;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LogReader;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SourceName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A feed from a log, which need not exist yet. It sees no new commits until {@link #await} is called. */
final class LogFeed implements Feed {
    /**
     * An idle feed waits this many slices at a time, since waking to check flags is most of its cost. A commit still
     * ends the wait immediately.
     */
    private static final int QUIET_SLICES = 5;

    private static final int WAITS_UNTIL_QUIET = 20;

    private final ChangeLog log;
    private final Predicate<TableSchema> wanted;
    private final String consumer;
    private final Start start;
    private @Nullable LogReader reader;
    private int emptyWaits;
    private @Nullable Position taken;
    private @Nullable LogEntry head;
    private boolean drained = true;

    /** The time to start at, until an entry has shown that the log has reached it. */
    private Instant notBefore = Instant.MIN;

    LogFeed(ChangeLog log, String consumer, Predicate<TableSchema> wanted, Start start) {
        this.consumer = consumer;
        this.log = log;
        this.wanted = wanted;
        this.start = start.pinnedTo(log);
        if (start instanceof Start.After after) {
            taken = after.position();
            notBefore = after.notBefore();
        } else if (start instanceof Start.Time point) {
            notBefore = point.time();
        }
        log.state().ifPresent(this::open);
    }

    @Override
    public @Nullable LogEntry peek() {
        if (head == null && !drained) {
            head = requireNonNull(reader).next();
            drained = head == null;
            notBefore = drained ? notBefore : Instant.MIN;
        }
        return head;
    }

    @Override
    public void advance() {
        taken = requireNonNull(head).position();
        head = null;
    }

    @Override
    public void await(Duration timeout) {
        Duration slice = SLICE.multipliedBy(emptyWaits < WAITS_UNTIL_QUIET ? 1 : QUIET_SLICES);
        long seen = reader == null ? 0 : reader.state().commit();
        LogState state = log.awaitCommit(seen, timeout.compareTo(slice) < 0 ? timeout : slice)
                .orElse(null);
        if (state == null || state.commit() == seen) {
            emptyWaits = Math.min(emptyWaits + 1, WAITS_UNTIL_QUIET);
            return;
        }
        emptyWaits = 0;
        if (reader == null) {
            open(state);
        } else {
            reader.extendTo(state);
            drained = false;
        }
    }

    @Override
    public boolean inTransaction() {
        LogEntry next = peek();
        return next != null && taken != null && next.transaction() == taken.transaction();
    }

    @Override
    public Checkpoint checkpoint() {
        if (reader == null || inTransaction()) {
            return taken == null ? Checkpoint.START : at(taken);
        }
        return head == null ? at(reader.state().end()) : checkpointBefore(head.transaction());
    }

    @Override
    public Checkpoint checkpointBefore(long transaction) {
        return at(requireNonNull(reader).state().endOf(transaction - 1));
    }

    @Override
    public List<LoggedTable> tables() {
        return reader == null ? List.of() : reader.state().tables();
    }

    @Override
    public boolean captures(List<String> fingerprint, TableName table) {
        return reader != null && reader.state().captures(fingerprint, table);
    }

    @Override
    public boolean isStale(TableName table) {
        return reader != null
                && reader.state().tables().stream()
                        .anyMatch(logged -> logged.name().equals(table) && logged.stale());
    }

    @Override
    public Optional<Instant> timeReached() {
        return reader == null || peek() != null
                ? Optional.empty()
                : Optional.of(reader.state().newest());
    }

    @Override
    public SourceName sourceName() {
        return reader == null ? SourceName.UNKNOWN : reader.state().sourceName();
    }

    @Override
    public BooleanSupplier barrier() {
        long last = log.state().map(LogState::lastTransaction).orElse(0L);
        return () -> checkpoint()
                .position()
                .filter(position -> position.completedTransaction() >= last)
                .isPresent();
    }

    @Override
    public List<LoggedTable> latestTables() {
        return log.state().map(LogState::tables).orElse(List.of());
    }

    @Override
    public void requestLoad(LoadCause cause, Map<TableName, Long> tables) {
        log.requestLoad(new LoadRequest(consumer, cause, tables));
    }

    @Override
    public boolean pacesLoads() {
        return true;
    }

    @Override
    public Checkpoint checkpointAt(Position position) {
        requireNonNull(reader).state().check(position);
        return at(position);
    }

    @Override
    public void close() {
        if (reader != null) {
            reader.close();
        }
    }

    private Checkpoint at(Position position) {
        return notBefore.equals(Instant.MIN) ? Checkpoint.at(position) : Checkpoint.at(position, notBefore);
    }

    private void open(LogState state) {
        Position after = start instanceof Start.After point
                ? point.position()
                : start instanceof Start.Time ? state.endOf(0) : LogReader.oldest(state, wanted);
        reader = LogReader.open(log, state, consumer, wanted, after, notBefore);
        taken = after;
        drained = false;
    }
}
