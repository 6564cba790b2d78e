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
 * The changes of one source transaction that an extraction reads, in order. They come from the log as they are asked
 * for, so they can be iterated once, and only until the extraction moves to the next transaction.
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

    /** The log's number for it. */
    public long number() {
        return first.transaction();
    }

    /** When the source committed it. */
    public Instant committedAt() {
        return committedAt;
    }

    /** The position after its last change. */
    public Position end() {
        return first.endOfTransaction();
    }

    /** Throws, rather than end early, if the extraction is closed or moves on before the last change. */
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

    /** Its changes as a sequential stream, which can be read once. */
    public Stream<Change> stream() {
        return Extraction.streamOf(this);
    }

    /** Reads the changes that are left, and counts them by table and operation. */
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

    /** Passes over the changes that were not read. */
    void finish() {
        while (!done && !cursor.isClosing() && cursor.hasNextIn(number())) {
            cursor.next();
            passed = true;
        }
        passed = passed || cursor.isClosing();
        done = true;
    }
}
