package io.wakeline.cdc.logger;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.NamePattern;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Splits the log into groups of tables. Each group has its own files, so a reader opens only the groups of the tables
 * that it wants. A table belongs to the first group with a matching rule, or otherwise to the group {@code default}. If
 * the definitions change between runs, a table's older changes stay in their old group and are still extracted in
 * order.
 */
public final class GroupDefinitions {
    private static final int MAX_FILE_SIZE = 4 << 20;

    private final List<Group> groups;

    /**
     * A group, and the rules that select its tables.
     *
     * @param mask the folder of the group's files, followed by the prefix of their names
     */
    public record Group(String name, String mask, List<Rule> rules) {
        /** The group of every table that no other group selects. */
        public static final Group DEFAULT = new Group("default", "log/default/", List.of());
    }

    /**
     * Selects the tables whose registration names match. A rule with a schema selects that schema's tables instead, and
     * lets each be captured through the registration of a table with the same name in another schema.
     *
     * @param origin where the rule was defined, such as a file and line, for error messages
     */
    public record Rule(Optional<NamePattern> schema, NamePattern registration, String origin) {}

    private GroupDefinitions(List<Group> groups) {
        this.groups = List.copyOf(groups);
    }

    /** Returns definitions that put every table in the group {@code default}. */
    public static GroupDefinitions none() {
        return new GroupDefinitions(List.of());
    }

    /**
     * Reads a file of GROUP, REG and SCHEMA statements.
     *
     * @throws ConfigurationException if the file is unreadable, larger than 4 MB, or invalid; each error is listed with
     *     its line
     */
    public static GroupDefinitions read(Path file) {
        try {
            if (Files.size(file) > MAX_FILE_SIZE) {
                throw new ConfigurationException(
                        file + " is larger than 4 MB, so it cannot be a group definition file");
            }
            return parse(new String(Files.readAllBytes(file), UTF_8), file.toString());
        } catch (IOException failure) {
            throw new ConfigurationException("Cannot read the group definition file: " + failure);
        }
    }

    /** Parses GROUP, REG and SCHEMA statements. Error messages show {@code name} before the line number. */
    public static GroupDefinitions parse(String text, String name) {
        return GroupFileParser.parse(text, name);
    }

    /** Returns a builder that defines groups in code instead of in a file. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns the groups, in the order in which they were defined. */
    public List<Group> groups() {
        return groups;
    }

    /** Defines groups in code. Its methods correspond to the statements of a file, and are called in the same order. */
    public static final class Builder {
        private static final int MAX_LENGTH = 255;
        private static final int MAX_PREFIX = 200;
        private static final NamePattern ALL = NamePattern.parse("*");

        private final List<Group> groups = new ArrayList<>();
        private final List<String> problems = new ArrayList<>();
        private final Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        private final Set<Path> masks = new HashSet<>();
        private Optional<NamePattern> schema = Optional.empty();
        /** Whether the last rule is the implicit {@code REG=*}, which the first explicit REG replaces. */
        private boolean implied;

        private String origin = "Group definitions";

        private Builder() {}

        /**
         * Starts a group whose files go in {@code log/NAME}. The group selects every table unless you add registrations
         * or a schema to it.
         */
        public Builder group(String name) {
            Names.problem("a group that has no mask", name).ifPresent(this::reject);
            return group(name, "log/" + name + "/");
        }

        /**
         * Starts a group whose files are named by a mask: a folder, followed by a file name prefix. A relative mask is
         * resolved against the log's directory.
         */
        public Builder group(String name, String mask) {
            if (name.isEmpty() || mask.isEmpty() || name.length() > MAX_LENGTH || mask.length() > MAX_LENGTH) {
                reject("a group's name and mask must each have 1 to " + MAX_LENGTH + " characters");
            } else if (!names.add(name)) {
                reject("there already is a group " + name);
            } else {
                checkMask(mask);
            }
            groups.add(new Group(name, mask, new ArrayList<>()));
            schema = Optional.empty();
            implied = false;
            return imply();
        }

        /**
         * Adds the registrations with this name to the current group. The name may contain {@code *}. After a call to
         * {@link #schema}, the registrations apply to that schema's tables.
         */
        public Builder registration(String name) {
            return add(NamePattern.parse(name), "REG");
        }

        /**
         * Adds this schema's tables to the current group. Each is captured through the registration of a table with the
         * same name.
         */
        public Builder schema(String name) {
            // The implied rule of an earlier SCHEMA stays; that of the group itself does not.
            implied &= schema.isEmpty();
            schema = Optional.of(NamePattern.parse(name));
            return imply();
        }

        /**
         * Returns the definitions.
         *
         * @throws ConfigurationException listing every error, if there are any
         */
        public GroupDefinitions build() {
            ConfigurationException.throwIfAny(problems);
            return new GroupDefinitions(groups.stream()
                    .map(group -> new Group(group.name(), group.mask(), List.copyOf(group.rules())))
                    .toList());
        }

        void at(String place) {
            origin = place;
        }

        void reject(String problem) {
            problems.add(origin + ": " + problem);
        }

        private Builder imply() {
            add(ALL, "SCHEMA");
            implied = true;
            return this;
        }

        private Builder add(NamePattern registration, String statement) {
            if (groups.isEmpty()) {
                reject(statement + " comes before any GROUP. Start a group first");
                return this;
            }
            List<Rule> rules = groups.get(groups.size() - 1).rules();
            if (implied && !rules.isEmpty()) {
                rules.remove(rules.size() - 1);
            }
            rules.add(new Rule(schema, registration, origin));
            implied = false;
            return this;
        }

        private void checkMask(String mask) {
            try {
                DurableFiles.problem(Path.of(mask)).ifPresent(this::reject);
                if (!masks.add(Path.of(mask + "-").normalize())) {
                    reject("another group has the mask " + mask);
                } else if (mask.substring(mask.lastIndexOf('/') + 1).getBytes(UTF_8).length > MAX_PREFIX) {
                    reject("a mask's part after its last / may have at most " + MAX_PREFIX + " bytes");
                }
            } catch (InvalidPathException illegal) {
                reject("the mask is not a path: " + illegal.getReason());
            }
        }
    }
}
