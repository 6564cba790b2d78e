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
 * Reads committed changes in commit order, one change or one transaction at a time. An extraction reads only the groups
 * that it needs, and holds one row in memory at a time.
 *
 * <p>All iterators and streams of an extraction share one position in the log. Read from one thread only. Any thread
 * may call {@link #close}, which also ends a blocked read. Any number of extractions can read the same log
 * concurrently.
 */
public final class Extraction implements Iterable<Change>, AutoCloseable {
    private final ChangeCursor cursor;
    private @Nullable Transaction transaction;

    private Extraction(ChangeCursor cursor) {
        this.cursor = cursor;
    }

    /**
     * Returns a builder for an extraction from a local or remote log. By default it reads every table, starting at the
     * oldest change.
     */
    public static Builder builder(ChangeLog log) {
        return new Builder(Origin.of(log), log);
    }

    /**
     * Returns a builder for an extraction in direct mode, which must be continuous and have a name. If the connection
     * to the source is lost inside a transaction, the extraction throws a {@link RetryableException}. Open it again to
     * resume after its last commit.
     */
    public static Builder builder(DirectSource source) {
        return new Builder(source.origin(), null);
    }

    /**
     * Returns an iterator over the changes. In a continuous extraction, {@code hasNext} blocks until a change arrives
     * or the extraction ends.
     */
    @Override
    public Iterator<Change> iterator() {
        return cursor;
    }

    /** Returns the changes as a sequential stream. Closing the stream leaves the extraction open. */
    public Stream<Change> stream() {
        return streamOf(this);
    }

    /** Returns the transactions that have at least one change for this extraction. */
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

    /** Returns the {@linkplain #transactions transactions} as a sequential stream. */
    public Stream<Transaction> transactionStream() {
        return streamOf(transactions());
    }

    /**
     * Returns the position read so far, which can be passed to {@link ConsumerBuilder#after}. Empty until the log
     * exists.
     */
    public Optional<Position> position() {
        return cursor.checkpoint().position();
    }

    /**
     * Durably records that every change returned so far has been processed. The extraction must have a name, and the
     * next extraction with that name starts after these changes. Closing an extraction does not commit.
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

    /** Builds an {@link Extraction}. Finish with {@link #batch} or {@link #continuous}. */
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
         * Adds a listener for notices: loads, schema changes and tables that become stale. The listener is called while
         * the extraction looks for its next change, so notices and changes are seen in log order.
         */
        public Builder onNotice(Consumer<TableNotice> listener) {
            notices = notices.andThen(listener);
            return this;
        }

        /**
         * Reads only the history of the row that has this value in a key column, plus every truncate of its table. The
         * extraction follows the row if an update changes its key. For a composite key, call this once per column.
         */
        public Builder key(String column, Object value) {
            key.put(
                    column,
                    value instanceof byte[] bytes ? Base64.getEncoder().encodeToString(bytes) : value.toString());
            return this;
        }

        /** Reads only changes with one of these operations. By default all operations are read. */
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

        /**
         * Limits a batch to the transaction with this {@linkplain Transaction#number number}. Throws if the log has not
         * reached that number.
         */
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

        /**
         * Opens an extraction that ends after the changes that are committed now. It never waits, and is empty if the
         * log does not exist yet.
         */
        public Extraction batch() {
            List<String> problems = problems();
            if (!eventTables.isEmpty() || !idleTime.equals(Deadline.FOREVER) || !timeLimit.equals(Deadline.FOREVER)) {
                problems.add(
                        "A batch ends at what is committed when it opens. For another end condition, use continuous()");
            }
            if (log == null) {
                problems.add("Direct mode has no log to end at. Use continuous()");
            } else {
                log.state().ifPresent(state -> problems.addAll(selection().unmatched(state.tables())));
            }
            ConfigurationException.throwIfAny(problems);
            return open(null);
        }

        /** Opens an extraction that waits for new changes, and for the log if that does not exist yet. */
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
