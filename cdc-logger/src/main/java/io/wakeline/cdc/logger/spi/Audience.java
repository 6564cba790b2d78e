package io.wakeline.cdc.logger.spi;

import com.google.common.collect.ImmutableSortedSet;
import java.util.Set;

/** The consumers that receive a log entry. An unnamed reader is represented by the empty name. */
public record Audience(Kind kind, Set<String> names) {
    public static final Audience EVERYONE = except(Set.of());
    public static final Audience NOBODY = only(Set.of());

    /** The name under which the row store reads the log. No consumer can use this name. */
    public static final String STORE_NAME = "(row store)";

    /** Only the row store. */
    public static final Audience STORE = only(Set.of(STORE_NAME));

    /** Whether {@code names} lists the included consumers or the excluded ones. */
    public enum Kind {
        ONLY,
        EXCEPT
    }

    public Audience {
        names = ImmutableSortedSet.copyOf(names);
    }

    /** Returns an audience of only these consumers. */
    public static Audience only(Set<String> names) {
        return new Audience(Kind.ONLY, names);
    }

    /** Returns an audience of every consumer except these, including consumers that are added later. */
    public static Audience except(Set<String> names) {
        return new Audience(Kind.EXCEPT, names);
    }

    /** Returns whether the consumer with this name is in the audience. */
    public boolean includes(String consumer) {
        return names.contains(consumer) == (kind == Kind.ONLY);
    }

    /** Returns whether the audience includes every consumer. */
    public boolean isEveryone() {
        return kind == Kind.EXCEPT && names.isEmpty();
    }

    /** Returns whether the audience is empty. */
    public boolean isNobody() {
        return kind == Kind.ONLY && names.isEmpty();
    }

    /** Returns the complement: every consumer that is not in this audience. */
    public Audience others() {
        return kind == Kind.ONLY ? except(names) : only(names);
    }
}
