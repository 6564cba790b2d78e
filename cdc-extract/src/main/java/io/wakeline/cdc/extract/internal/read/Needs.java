package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.TableNotice;
import java.util.function.Predicate;

/**
 * What a consumer does with what it reads.
 *
 * @param follows whether it can do what a partition's load asks and, if it keeps a copy, a new schema or a cascade. It gets the
 *     notice as its maps show it
 * @param handlesCascades whether it applies their notices, or can do without
 */
public record Needs(Kind kind, Predicate<TableNotice> follows, boolean handlesCascades) {
    /** Whether it keeps a copy of the tables, and so must get no stale change. */
    public enum Kind {
        COPY,
        EVENTS
    }
}
