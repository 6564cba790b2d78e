package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.TableNotice;
import java.util.function.Predicate;

/**
 * How a consumer uses the entries that it reads.
 *
 * @param follows whether the consumer can apply a partition load and, if it keeps a copy, a schema change or a cascade.
 *     The predicate receives the mapped notice
 * @param handlesCascades whether the consumer applies cascade notices, or does not need them
 * @param mayKeepUncommitted whether the consumer is a {@code TableSink} whose target may keep uncommitted writes
 */
public record Needs(Kind kind, Predicate<TableNotice> follows, boolean handlesCascades, boolean mayKeepUncommitted) {
    /** The needs of a consumer that tracks its own position. */
    public static Needs ofReader(Predicate<TableNotice> follows, boolean handlesCascades) {
        return new Needs(Kind.EVENTS, follows, handlesCascades, false);
    }
    /** What the consumer does with the changes. */
    public enum Kind {
        EVENTS,
        /** A sink that keeps a copy of the tables by itself. */
        COPY,
        /** The engine in front of a {@code TableSink}, which also merges tables by itself. */
        TABLE_SINK;

        /** Whether the consumer keeps a copy of the tables, and so must get no change to a table that is stale. */
        public boolean keepsCopy() {
            return this != EVENTS;
        }
    }
}
