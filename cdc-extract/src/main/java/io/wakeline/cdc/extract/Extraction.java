package io.wakeline.cdc.extract;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.iterate.ChangeCursor;
import io.wakeline.cdc.extract.internal.iterate.RowHistory;
import io.wakeline.cdc.extract.internal.iterate.StopCondition;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads committed changes in commit order, by change or by transaction. It reads only the groups that it needs, and
 * holds one row in memory at a time.
 *
 * <p>It has one place in the log, which all its iterators and streams share. One thread reads; any thread may {@link
 * #close} it, which ends a wait. Any number of extractions can read one log at once.
 */
public final class Extraction implements Iterable<Change>, AutoCloseable {
    private final ChangeCursor cursor;
    private @Nullable Transaction transaction;

    private Extraction(ChangeCursor cursor) {
        this.cursor = cursor;
    }

    /** Starts to set up a reading of this log, local or remote. By default it has every table, from the oldest change on. */
    public static Builder builder(ChangeLog log) {
        return new Builder(Origin.of(log), log);
    }

    /**
     * In direct mode, an extraction is continuous and has a name. If the source is lost inside a transaction, it throws a
     * {@link RetryableException}: open it again, and it resumes after its last commit.
     */
    public static Builder builder(DirectSource source) {
        return new Builder(source.origin(), null);
    }

    /** In continuous mode, {@code hasNext} waits. */
    @Override
    public Iterator<Change> iterator() {
        return cursor;
    }

    /** The same changes as a sequential stream. Closing that leaves the extraction open. */
    public Stream<Change> stream() {
        return streamOf(this);
    }

    /** The transactions that have at least one change for this extraction. */
    public Iterable<Transaction> transactions() {
        return () -> new Iterator<>() {
            @Override
            public boolean hasNext() {
                if (transaction != null) {
                    transaction.finish();
                }
                return cursor.hasNext();
            }

            @Override
            public Transaction next() {
                Change first = hasNext() || cursor.isClosing() ? cursor.peek() : null;
                if (first == null) {
                    throw new NoSuchElementException();
                }
                transaction = new Transaction(cursor, first);
                return transaction;
            }
        };
    }

    /** The same transactions as a sequential stream. */
    public Stream<Transaction> transactionStream() {
        return streamOf(transactions());
    }

    /** How far it has read, for {@link ConsumerBuilder#after}. Empty while there is no log. */
    public Optional<Position> position() {
        return cursor.checkpoint().position();
    }

    /**
     * Stores, durably, that every change returned so far is dealt with. The next extraction of this name starts after
     * them. Closing commits nothing.
     */
    public void commit() {
        cursor.commit();
    }

    @Override
    public void close() {
        cursor.close();
    }

    static <T> Stream<T> streamOf(Iterable<T> items) {
        return StreamSupport.stream(
                Spliterators.spliteratorUnknownSize(items.iterator(), Spliterator.ORDERED | Spliterator.NONNULL),
                false);
    }

    /** Ends with {@link #batch} or {@link #continuous}. */
    public static final class Builder extends ReaderBuilder<Builder> {
        private final @Nullable ChangeLog log;
        private final List<TablePattern> eventTables = new ArrayList<>();
        private Consumer<TableNotice> notices = notice -> {};
        private final Map<String, String> key = new HashMap<>();
        private final Set<Operation> operations = EnumSet.noneOf(Operation.class);
        private @Nullable Predicate<LogEntry> isPastEnd;
        private Duration idleTime = Deadline.FOREVER;
        private Duration timeLimit = Deadline.FOREVER;

        private Builder(Origin origin, @Nullable ChangeLog log) {
            super(origin);
            this.log = log;
        }

        /**
         * Also tells of loads, new schemas and stale marks. The listener is called while the extraction looks for its next
         * change, so it hears of each in its place among the changes.
         */
        public Builder onNotice(Consumer<TableNotice> listener) {
            notices = notices.andThen(listener);
            return this;
        }

        /**
         * Reads only the history of the row that has this value in a column of its key, with every truncate of its table. It
         * follows the row if an update changes its key. Call it for each column of a key that has several.
         */
        public Builder key(String column, Object value) {
            key.put(
                    column,
                    value instanceof byte[] bytes ? Base64.getEncoder().encodeToString(bytes) : value.toString());
            return this;
        }

        /** Reads only the changes that have one of these operations. By default it reads all. */
        public Builder operations(Operation... wanted) {
            operations.addAll(List.of(wanted));
            return this;
        }

        /** Ends a batch with the change at this position. */
        public Builder to(Position last) {
            if (log != null) {
                log.state().ifPresent(state -> state.check(last));
            }
            isPastEnd = entry -> entry.position().compareTo(last) > 0;
            return this;
        }

        /** Ends a batch before the first transaction that committed later than this time. */
        public Builder to(Instant last) {
            isPastEnd = entry -> entry.committedAt().isAfter(last);
            return this;
        }

        /** Makes a batch read just the transaction that has this {@linkplain Transaction#number number}. */
        public Builder transaction(long number) {
            Optional<LogState> state = Optional.ofNullable(log).flatMap(ChangeLog::state);
            long last = state.map(LogState::lastTransaction).orElse(0L);
            if (number < 1 || number > last) {
                throw new WakelineException("The log has no transaction " + number
                        + (last == 0 ? ": it is empty" : ". Its last one is " + last));
            }
            return after(state.orElseThrow().endOf(number - 1))
                    .to(state.orElseThrow().endOf(number));
        }

        /** Ends a continuous extraction once it has waited this long for a change. */
        public Builder endAfterIdle(Duration time) {
            idleTime = time;
            return this;
        }

        /** Ends a continuous extraction, between transactions, this long after it opened. */
        public Builder endAfter(Duration time) {
            timeLimit = time;
            return this;
        }

        /**
         * Ends a continuous extraction after the first transaction that inserts, updates or deletes a row of this table.
         * The table must be registered; it need not be mapped.
         */
        public Builder endOnChangeTo(String eventTable) {
            eventTables.add(TablePattern.parse(eventTable));
            return this;
        }

        /** Opens an extraction that ends at what is committed now. It never waits: with no log yet, it is empty. */
        public Extraction batch() {
            List<String> problems = problems();
            if (!eventTables.isEmpty() || !idleTime.equals(Deadline.FOREVER) || !timeLimit.equals(Deadline.FOREVER)) {
                problems.add("A batch ends at what is committed when it opens. For another end, use continuous()");
            }
            if (log == null) {
                problems.add("Direct mode has no log to end at. Use continuous()");
            } else {
                log.state().ifPresent(state -> problems.addAll(selection().unmatched(state.tables())));
            }
            ConfigurationException.throwIfAny(problems);
            return open(null);
        }

        /** Opens an extraction that waits for more, and for the log if there is none yet. */
        public Extraction continuous() {
            List<String> problems = problems();
            if (isPastEnd != null) {
                problems.add(Remedies.either(
                        "--follow has no end, so it cannot go with --to or --transaction",
                        "to() and transaction() end a batch. Use batch()"));
            }
            ConfigurationException.throwIfAny(problems);
            return open(new StopCondition(idleTime, timeLimit, eventTables));
        }

        @Override
        Builder self() {
            return this;
        }

        @Override
        List<String> problems() {
            List<String> problems = super.problems();
            if (idleTime.isNegative() || timeLimit.isNegative()) {
                problems.add("An idle time or a time limit must not be negative");
            }
            if (log != null && !key.isEmpty()) {
                log.state()
                        .flatMap(state -> new RowHistory(key)
                                .problem(state.tables().stream()
                                        .flatMap(table -> selection().deliveredAs(table.schema()).stream())
                                        .toList()))
                        .ifPresent(problems::add);
            }
            return problems;
        }

        private Extraction open(@Nullable StopCondition stop) {
            FeedReader reader = stop == null ? open(schema -> false, entry -> {}) : open(stop::watches, stop::observe);
            Predicate<Change> wanted = key.isEmpty() ? change -> true : new RowHistory(key);
            Set<Operation> only = Set.copyOf(operations);
            return new Extraction(new ChangeCursor(
                    reader,
                    stop,
                    notices,
                    only.isEmpty() ? wanted : wanted.and(change -> only.contains(change.operation())),
                    isPastEnd == null ? entry -> false : isPastEnd));
        }
    }
}
