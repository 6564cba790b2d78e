package io.wakeline.cdc.extract;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.iterate.ChangeCursor;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.Stream;

/**
 * The changes that an extraction reads from one source transaction, in order. They are read from the log on demand, so
 * they can be iterated only once, and only until the extraction moves to the next transaction.
 */
public final class Transaction implements Iterable<Change> {
    private final ChangeCursor cursor;
    private final Position first;
    private final Instant committedAt;
    private boolean done;
    private boolean passed;

    Transaction(ChangeCursor cursor, Change first) {
        this.cursor = cursor;
        this.first = first.position();
        this.committedAt = first.committedAt();
    }

    /** Returns the transaction's number in the log. */
    public long number() {
        return first.transaction();
    }

    /** Returns the time at which the source committed the transaction. */
    public Instant committedAt() {
        return committedAt;
    }

    /** Returns the position after the transaction's last change. */
    public Position end() {
        return first.endOfTransaction();
    }

    /**
     * Returns an iterator over the changes. If the extraction is closed or moves to the next transaction before the
     * last change was read, the iterator throws instead of ending early.
     */
    @Override
    public Iterator<Change> iterator() {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                if (passed) {
                    throw new WakelineException("The extraction has moved past transaction " + number()
                            + ". Read each transaction's changes before asking for the next");
                }
                done = done || !cursor.hasNextIn(number());
                return !done;
            }

            @Override
            public Change next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return cursor.next();
            }
        };
    }

    /** Returns the changes as a sequential stream, which can be read once. */
    public Stream<Change> stream() {
        return Extraction.streamOf(this);
    }

    /** Reads the remaining changes, and counts them by table and operation. */
    public TransactionSummary summarize() {
        Map<TableName, Map<Operation, Long>> counts = new LinkedHashMap<>();
        SourceTransaction source = SourceTransaction.NONE;
        for (Change change : this) {
            counts.computeIfAbsent(change.table(), table -> new EnumMap<>(Operation.class))
                    .merge(change.operation(), 1L, Long::sum);
            source = source.isKnown() ? source : change.source();
        }
        return new TransactionSummary(number(), committedAt, end(), source, counts);
    }

    /** Skips the changes that were not read. */
    void finish() {
        while (!done && !cursor.isClosing() && cursor.hasNextIn(number())) {
            cursor.next();
            passed = true;
        }
        passed = passed || cursor.isClosing();
        done = true;
    }
}
