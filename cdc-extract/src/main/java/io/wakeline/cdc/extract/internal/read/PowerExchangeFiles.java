package io.wakeline.cdc.extract.internal.read;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the include and exclude lists in an instance's {@code config} folder. A misspelt or misplaced list is an error,
 * since the tables that it was meant to exclude would be published. The CDC Publisher's other properties get a warning.
 * Messages name those properties but never their values, since some are passwords.
 */
final class PowerExchangeFiles {
    private static final Logger LOG = LoggerFactory.getLogger(PowerExchangeFiles.class);
    private static final String FILE = "cdcPublisherPowerExchange.cfg";
    private static final String INCLUDE = "Extract.captureConsumerIncludeNameList";
    private static final String EXCLUDE = "Extract.captureConsumerExcludeNameList";

    private static final Pattern LIKE_A_LIST = Pattern.compile("(?i)captureConsumer|NameList|cludeList");
    private static final Pattern CONNECTION_KEY = Pattern.compile("(?i)Extract\\.pwx\\w+");
    private static final Pattern KEY_IN_LINE = Pattern.compile("(?m)^[^#!\\w\\r\\n]*(\\w+\\.[\\w.]+)[ \\t]*[=:]");
    private static final Pattern QUOTED = Pattern.compile("\"[^\"]*\"");
    private static final Pattern WHOLLY_QUOTED = Pattern.compile("\"[^\"]*\\.[^\"]*\"");
    private static final Pattern NOT_IN_A_NAME = Pattern.compile("[\\s\\p{Z};'\"=\\[\\]()\\p{Pi}\\p{Pf}]");
    private static final Splitter ENTRIES =
            Splitter.on(',').trimResults(CharMatcher.whitespace()).omitEmptyStrings();

    private final Path instance;
    private final Path file;
    private final List<String> problems = new ArrayList<>();

    private PowerExchangeFiles(Path instance) {
        this.instance = instance;
        this.file = instance.resolve("config").resolve(FILE);
    }

    /** Adds the lists of the instance with this folder, if it has any. Reports every mistake at once. */
    static Selection addLists(Path instance, Selection selection) {
        try {
            return new PowerExchangeFiles(instance).addTo(selection);
        } catch (IOException failure) {
            throw WakelineException.cannot("read the files in " + instance.resolve("config"), failure);
        }
    }

    private Selection addTo(Selection selection) throws IOException {
        boolean exists = Files.exists(file);
        for (Path other : DurableFiles.list(instance.resolve("config"))) {
            if (Files.isRegularFile(other) && !(exists && Files.isSameFile(other, file))) {
                checkUnread(other);
            }
        }
        if (!exists) {
            checkDirectMode();
        }
        Map<String, String> properties = exists ? read() : new TreeMap<>();
        List<String> includes = entries(INCLUDE, properties.remove(INCLUDE));
        List<String> excludes = entries(EXCLUDE, properties.remove(EXCLUDE));
        checkUnused(List.copyOf(properties.keySet()));
        ConfigurationException.throwIfAny(problems);
        return selection.plus(includes, excludes);
    }

    private Map<String, String> read() throws IOException {
        Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        // Properties would silently keep only the last of two lists with the same key.
        Properties parser = new Properties() {
            @Override
            public synchronized @Nullable Object put(Object key, Object value) {
                String name = CharMatcher.whitespace().trimFrom(key.toString());
                String earlier = properties.put(name, value.toString());
                if (earlier != null
                        && !earlier.equals(value)
                        && LIKE_A_LIST.matcher(name).find()) {
                    problems.add(file + " sets " + name + " twice. Write one list, separated by commas");
                }
                return earlier;
            }
        };
        try {
            parser.load(new StringReader(Files.readString(file).replace("\uFEFF", "")));
        } catch (CharacterCodingException notUtf8) {
            throw new ConfigurationException(file + " is not in UTF-8. Save it in that encoding");
        } catch (IllegalArgumentException badEscape) {
            throw new ConfigurationException(file + " has a backslash before a u that starts no Unicode escape."
                    + " Double each backslash in a path");
        }
        return properties;
    }

    private List<String> entries(String key, @Nullable String list) {
        List<String> entries = list == null ? List.of() : ENTRIES.splitToList(list);
        for (String entry : entries) {
            if (WHOLLY_QUOTED.matcher(entry).matches()
                    || NOT_IN_A_NAME
                            .matcher(QUOTED.matcher(entry).replaceAll(""))
                            .find()) {
                problems.add("Entry " + (entries.indexOf(entry) + 1) + " of " + key + " in " + file
                        + " is not one name. Separate names with commas, put comments on lines of their own, and"
                        + " quote only a part of a name, as in public.\"Order Lines\"");
            }
        }
        return entries;
    }

    private void checkUnused(List<String> keys) {
        List<String> ofConnection = new ArrayList<>();
        for (String key : keys) {
            if (CONNECTION_KEY.matcher(key).matches()
                    && !LIKE_A_LIST.matcher(key).find()) {
                ofConnection.add(key);
            } else {
                problems.add(file + " has the unknown property " + key + ". Correct or remove it: Wakeline reads only "
                        + INCLUDE + " and " + EXCLUDE + ". To continue a list on the next line, end the line with \\");
            }
        }
        if (!ofConnection.isEmpty()) {
            LOG.warn("{} in {} have no effect, since Wakeline reads its own log. Remove them", ofConnection, file);
        }
    }

    /** Checks a file that is not read. A backup beside the real file, such as {@code .cfg.bak}, is not an error. */
    private void checkUnread(Path other) throws IOException {
        boolean isCfg = other.toString().toLowerCase(Locale.ROOT).endsWith(".cfg");
        if (!isCfg && Files.exists(file)) {
            return;
        }
        // The keys are ASCII, so this finds them in any file, a key store included, without failing.
        List<String> keys = KEY_IN_LINE
                .matcher(Files.readString(other, ISO_8859_1))
                .results()
                .map(line -> line.group(1))
                .toList();
        if (keys.stream().anyMatch(LIKE_A_LIST.asPredicate())) {
            problems.add(other + " has an include or exclude list, but those are read only from " + file
                    + ". Move the list there");
        } else if (isCfg) {
            LOG.warn(
                    "{} is not read, so its properties {} have no effect. Put the settings that you need on the"
                            + " instance's sink, as docs/powerexchange.md shows, and remove the file",
                    other,
                    keys);
        }
    }

    /** In direct mode an instance's folder is {@code direct/instances/NAME}, which is easily missed. */
    private void checkDirectMode() {
        Path name = instance.getFileName();
        if (name != null && instance.endsWith(Path.of("direct", "instances").resolve(name))) {
            Path misplaced = instance.resolve("../../../instances")
                    .resolve(name)
                    .resolve("config")
                    .resolve(FILE)
                    .normalize();
            if (Files.exists(misplaced)) {
                problems.add(misplaced + " is not read in direct mode. Move it to " + file);
            }
        }
    }
}
