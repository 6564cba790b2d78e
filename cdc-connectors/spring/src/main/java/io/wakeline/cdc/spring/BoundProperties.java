package io.wakeline.cdc.spring;

import io.wakeline.cdc.ConfigurationException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * The {@code wakeline.*} properties as a tree. As everywhere in Boot, a key has the value of the first source that has it, and a list
 * comes whole from one source. Boot's own binder would mix the lists of several sources when it fills a map.
 */
final class BoundProperties {
    static final String PREFIX = "wakeline";
    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of(PREFIX);

    /** Kubernetes sets these variables for each Service in the namespace, so also for one whose name starts with wakeline. */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            "wakeline(\\.port|(\\..*)?\\.(service\\.(host|port\\b.*)|port\\[\\d+]\\.(tcp|udp|sctp)\\b.*))");

    private static final Pattern SERVICE_ADDRESS = Pattern.compile("(tcp|udp|sctp)://.*");

    private final Environment environment;
    private final Map<ConfigurationPropertyName, Object> values = new LinkedHashMap<>();

    /** The property source that supplies each list or single value. */
    private final Map<ConfigurationPropertyName, Object> owners = new HashMap<>();

    BoundProperties(Environment environment) {
        this.environment = environment;
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource listed) {
                requireOneSpelling(listed.stream().filter(ROOT::isAncestorOf).toList());
                listed.stream()
                        .filter(ROOT::isAncestorOf)
                        .map(source::getConfigurationProperty)
                        .filter(property -> property != null && !isServiceLink(property, source))
                        .forEach(property -> add(property, source));
            }
        }
        values.remove(name("enabled"));
    }

    boolean isEmpty() {
        return values.isEmpty();
    }

    /** Whether it has this key, or any below it. */
    boolean has(String key) {
        return values.keySet().stream()
                .anyMatch(given -> given.equals(name(key)) || name(key).isAncestorOf(given));
    }

    Optional<String> text(String key) {
        return Optional.ofNullable(values.get(name(key))).map(value -> resolved(name(key), value));
    }

    /** Returns nested maps, lists and strings. The defaults apply to keys that no source has, and are not searched for placeholders. */
    Map<String, Object> tree(Map<String, String> defaults) {
        Map<ConfigurationPropertyName, String> all = new LinkedHashMap<>();
        values.forEach((name, value) -> all.put(name, resolved(name, value)));
        defaults.forEach((key, value) -> all.putIfAbsent(name(key), value));
        return block(new ArrayList<>(all.entrySet()), 1);
    }

    private void add(ConfigurationProperty property, Object source) {
        ConfigurationPropertyName name = property.getName();
        int firstIndex = IntStream.range(0, name.getNumberOfElements())
                .filter(name::isNumericIndex)
                .findFirst()
                .orElse(name.getNumberOfElements());
        if (owners.computeIfAbsent(name.chop(firstIndex), list -> source).equals(source) || values.containsKey(name)) {
            values.put(name, Objects.requireNonNullElse(values.remove(name), property.getValue()));
        }
    }

    private static boolean isServiceLink(ConfigurationProperty property, ConfigurationPropertySource source) {
        String name = property.getName().toString();
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource
                && (SERVICE_LINK.matcher(name).matches()
                        || (name.endsWith(".port")
                                && SERVICE_ADDRESS
                                        .matcher(property.getValue().toString())
                                        .matches()));
    }

    /** Refuses two keys that differ only in spelling. Boot would merge them, and so drop the mask of one column. */
    private static void requireOneSpelling(List<ConfigurationPropertyName> names) {
        Map<ConfigurationPropertyName, String> spellings = new HashMap<>();
        for (ConfigurationPropertyName name : names) {
            for (int depth = 1; depth < name.getNumberOfElements(); depth++) {
                String spelling = name.getElement(depth, Form.ORIGINAL);
                String other = spellings.putIfAbsent(name.chop(depth + 1), spelling);
                if (other != null && !other.equals(spelling)) {
                    throw new ConfigurationException(
                            "Under " + name.chop(depth) + ", Spring Boot takes '" + other + "' and '" + spelling
                                    + "' for one key. Spell them alike, or if they are two, put each in brackets: \"["
                                    + spelling + "]\"");
                }
            }
        }
    }

    private String resolved(ConfigurationPropertyName name, Object value) {
        try {
            return environment.resolveRequiredPlaceholders(value.toString());
        } catch (IllegalArgumentException unresolved) {
            // Spring's own message quotes the value.
            throw new ConfigurationException(name + " has a placeholder that cannot be resolved");
        }
    }

    private static Map<String, Object> block(List<Map.Entry<ConfigurationPropertyName, String>> entries, int depth) {
        Map<String, Object> block = new LinkedHashMap<>();
        for (List<Map.Entry<ConfigurationPropertyName, String>> group : grouped(entries, depth)) {
            if (group.size() > 1
                    && group.stream().anyMatch(entry -> entry.getKey().getNumberOfElements() == depth + 1)) {
                // A value with keys below it, as among Kafka's settings.
                group.forEach(entry -> block.put(dotted(entry.getKey(), depth), entry.getValue()));
            } else {
                // The last source's spelling counts, since an environment variable cannot spell an instance's or a
                // column's name.
                block.put(
                        group.get(group.size() - 1).getKey().getElement(depth, Form.ORIGINAL), value(group, depth + 1));
            }
        }
        return block;
    }

    private static Object value(List<Map.Entry<ConfigurationPropertyName, String>> entries, int depth) {
        ConfigurationPropertyName first = entries.get(0).getKey();
        if (first.getNumberOfElements() == depth) {
            return entries.get(0).getValue();
        } else if (entries.stream()
                .allMatch(entry -> entry.getKey().getNumberOfElements() > depth
                        && entry.getKey().isNumericIndex(depth))) {
            return grouped(entries, depth).stream()
                    .sorted(Comparator.comparing(
                            group -> new BigInteger(group.get(0).getKey().getElement(depth, Form.ORIGINAL))))
                    .map(group -> group.size() > 1
                                    && group.stream()
                                            .anyMatch(entry -> entry.getKey().getNumberOfElements() == depth + 1)
                            ? block(group, depth)
                            : value(group, depth + 1))
                    .toList();
        }
        return block(entries, depth);
    }

    private static Collection<List<Map.Entry<ConfigurationPropertyName, String>>> grouped(
            List<Map.Entry<ConfigurationPropertyName, String>> entries, int depth) {
        return entries.stream()
                .collect(Collectors.groupingBy(
                        entry -> entry.getKey().chop(depth + 1), LinkedHashMap::new, Collectors.toList()))
                .values();
    }

    private static String dotted(ConfigurationPropertyName name, int from) {
        return IntStream.range(from, name.getNumberOfElements())
                .mapToObj(index -> name.getElement(index, Form.ORIGINAL))
                .collect(Collectors.joining("."));
    }

    private static ConfigurationPropertyName name(String key) {
        return ConfigurationPropertyName.adapt(PREFIX + "." + key, '.');
    }
}
