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
 * Splits the log into groups of tables, each with its own files, so that a reader of some tables reads only theirs. A
 * table goes to the first group that takes it, or else to {@code default}. When the definitions change between runs, a
 * table's older changes stay where they are, and still extract in order.
 */
public final class GroupDefinitions {
    private static final int MAX_FILE_SIZE = 4 << 20;

    private final List<Group> groups;

    /**
     * A group, and what it takes.
     *
     * @param mask its files' folder, and the start of their names
     */
    public record Group(String name, String mask, List<Rule> rules) {
        /** Where the tables go that no group takes. */
        public static final Group DEFAULT = new Group("default", "log/default/", List.of());
    }

    /**
     * Takes the tables of the registrations whose names match. With a schema, it takes that schema's tables instead, and
     * lets each be captured through the registration of its namesake in another schema.
     *
     * @param origin where it was written, for messages
     */
    public record Rule(Optional<NamePattern> schema, NamePattern registration, String origin) {}

    private GroupDefinitions(List<Group> groups) {
        this.groups = List.copyOf(groups);
    }

    /** Every table goes to the group {@code default}. */
    public static GroupDefinitions none() {
        return new GroupDefinitions(List.of());
    }

    /** Reads a file of GROUP, REG and SCHEMA statements, and reports every mistake with its line. */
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

    /** The name stands before the line number in messages. */
    public static GroupDefinitions parse(String text, String name) {
        return GroupFileParser.parse(text, name);
    }

    /** Starts to define groups in code, in place of a file. */
    public static Builder builder() {
        return new Builder();
    }

    /** In the order of their definitions. */
    public List<Group> groups() {
        return groups;
    }

    /** Takes the same statements as a file, in the same order. */
    public static final class Builder {
        private static final int MAX_LENGTH = 255;
        private static final int MAX_PREFIX = 200;
        private static final NamePattern ALL = NamePattern.parse("*");

        private final List<Group> groups = new ArrayList<>();
        private final List<String> problems = new ArrayList<>();
        private final Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        private final Set<Path> masks = new HashSet<>();
        private Optional<NamePattern> schema = Optional.empty();
        /** Whether the last rule is the {@code REG=*} that stands until a REG is given. */
        private boolean implied;

        private String origin = "Group definitions";

        private Builder() {}

        /** Starts a group with its files in {@code log/NAME}. Until it is given registrations or a schema, it takes all. */
        public Builder group(String name) {
            Names.problem("a group that has no mask", name).ifPresent(this::reject);
            return group(name, "log/" + name + "/");
        }

        /** The mask is a folder and the start of a file name. A relative one starts at the log's directory. */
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

        /** Adds the registrations of this name, which may hold a {@code *}. After a schema, they apply to that. */
        public Builder registration(String name) {
            return add(NamePattern.parse(name), "REG");
        }

        /** Adds this schema's tables, each through the registration of a table of the same name. */
        public Builder schema(String name) {
            // The implied rule of an earlier SCHEMA stays; that of the group itself does not.
            implied &= schema.isEmpty();
            schema = Optional.of(NamePattern.parse(name));
            return imply();
        }

        /** Reports every mistake at once. */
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
                reject(statement + " stands before any GROUP");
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
