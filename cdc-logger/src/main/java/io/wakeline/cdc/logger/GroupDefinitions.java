package io.wakeline.cdc.logger;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.NamePattern;
import io.wakeline.cdc.internal.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Splits the log into groups of tables, each with its own files, so that a reader of some tables reads only theirs. */
public final class GroupDefinitions {
    private static final Group DEFAULT = new Group("default", "log/default/", List.of());

    /** A group, where its files go, and the registrations that it takes. */
    public record Group(String name, String mask, List<NamePattern> registrations) {}

    private final List<Group> groups;

    private GroupDefinitions(List<Group> groups) {
        this.groups = List.copyOf(groups);
    }

    /** Every table goes to the group {@code default}. */
    public static GroupDefinitions none() {
        return new GroupDefinitions(List.of());
    }

    public static Builder builder() {
        return new Builder();
    }

    /** The first group that takes the registration, or else {@code default}. */
    public Group groupOf(String registration) {
        return groups.stream()
                .filter(group -> group.registrations().stream().anyMatch(pattern -> pattern.matches(registration)))
                .findFirst()
                .orElse(DEFAULT);
    }

    /** Lists groups in the order in which they are tried. */
    public static final class Builder {
        private final List<Group> groups = new ArrayList<>();

        private Builder() {}

        /** Adds a group of the registrations whose names match. */
        public Builder group(String name, String... registrations) {
            groups.add(new Group(
                    name,
                    "log/" + name + "/",
                    Stream.of(registrations).map(NamePattern::parse).toList()));
            return this;
        }

        public GroupDefinitions build() {
            ConfigurationException.throwIfAny(groups.stream()
                    .flatMap(group -> Names.problem("a group", group.name()).stream())
                    .toList());
            return new GroupDefinitions(groups);
        }
    }
}
