package io.wakeline.cdc.config;

import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** One mapping in a document. It records which keys were read, so that any other key can be reported as unknown. */
final class Block implements Settings {
    private static final Map<String, Boolean> FLAGS =
            Map.of("true", true, "yes", true, "on", true, "false", false, "no", false, "off", false);

    private static final String QUOTE_IT =
            ". Put a space after each colon, and quotes around a value that holds a comma";

    private final Document document;
    private final Node node;
    private final String what;
    private final Map<String, NodeTuple> entries = new LinkedHashMap<>();
    private final Set<String> asked = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private boolean anyKeyGoes;

    Block(Document document, Node node, String what) {
        this.document = document;
        this.node = node;
        this.what = what;
        if (!(node instanceof MappingNode mapping)) {
            document.reject(node, what + " must be a block of keys and values");
            return;
        }
        for (NodeTuple entry : mapping.getValue()) {
            String key = entry.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "";
            if (entries.putIfAbsent(key, entry) != null) {
                document.reject(entry.getKeyNode(), shown(key, entry) + " appears twice in " + what);
            }
        }
    }

    @Override
    public String text(String key) {
        return required(key).flatMap(value -> scalar(value, key)).orElse("");
    }

    @Override
    public Optional<String> optionalText(String key) {
        return value(key).flatMap(value -> scalar(value, key));
    }

    @Override
    public Path path(String key) {
        required(key);
        return optionalPath(key).orElse(Path.of(""));
    }

    @Override
    public Path resolve(Path path) {
        return document.resolve(path);
    }

    Optional<Path> optionalPath(String key) {
        return typed(
                        key,
                        "a path",
                        text -> text.isEmpty() || text.indexOf(0) >= 0
                                ? Optional.<Path>empty()
                                : Optional.of(Path.of(text)))
                .map(path -> {
                    DurableFiles.problem(path).ifPresent(problem -> reject(key, problem));
                    return document.resolve(path);
                });
    }

    @Override
    public Optional<Boolean> flag(String key) {
        return typed(key, "true or false", text -> Optional.ofNullable(FLAGS.get(text.toLowerCase(Locale.ROOT))));
    }

    @Override
    public Optional<Long> count(String key) {
        return typed(key, "a whole number above zero", Quantities::count);
    }

    @Override
    public Optional<Duration> duration(String key) {
        return typed(key, "a time such as 250ms, 10s, 5m, 2h or 7d", Quantities::duration);
    }

    @Override
    public Optional<Long> size(String key) {
        return typed(key, "a size such as 512KB, 64MB or 10GB", Quantities::size);
    }

    @Override
    public <E extends Enum<E>> Optional<E> choice(String key, Class<E> choices) {
        Map<String, E> byName = new LinkedHashMap<>();
        EnumSet.allOf(choices)
                .forEach(choice ->
                        byName.put(choice.name().toLowerCase(Locale.ROOT).replace('_', '-'), choice));
        return choice(key, byName, "");
    }

    /** The keys of {@code choices} must be in lower case. */
    <T> Optional<T> choice(String key, Map<String, T> choices, String hint) {
        return typed(
                key,
                "one of " + String.join(", ", choices.keySet()) + hint,
                text -> Optional.ofNullable(choices.get(text.toLowerCase(Locale.ROOT))));
    }

    @Override
    public List<String> texts(String key) {
        return items(key).stream().flatMap(item -> scalar(item, key).stream()).toList();
    }

    @Override
    public Map<String, String> properties(String key) {
        Map<String, String> properties = new LinkedHashMap<>();
        document.dotted(named(key))
                .forEach((name, value) -> scalar(value, name).ifPresent(text -> properties.put(name, text)));
        return properties;
    }

    @Override
    public void reject(String key, String problem) {
        document.reject(
                entries.entrySet().stream()
                        .filter(entry -> same(entry.getKey(), key))
                        .map(entry -> entry.getValue().getKeyNode())
                        .findFirst()
                        .orElse(node),
                problem);
    }

    /**
     * Returns the items of a list. A single value counts as a list of one. An empty list is an error, and does not mean
     * "all".
     */
    List<Node> items(String key) {
        Optional<List<Node>> items =
                value(key).map(value -> value instanceof SequenceNode list ? list.getValue() : document.asList(value));
        if (items.map(List::isEmpty).orElseGet(() -> has(key))) {
            reject(key, "'" + key + "' is an empty list. Fill it, or leave it out");
        }
        return items.orElse(List.of());
    }

    /** Whether the key's value is true or false. */
    boolean isFlag(String key) {
        return value(key)
                .filter(value -> value instanceof ScalarNode scalar
                        && FLAGS.containsKey(document.text(scalar).toLowerCase(Locale.ROOT)))
                .isPresent();
    }

    /** Whether the key is present, even with no value. */
    boolean has(String key) {
        return entries.keySet().stream().anyMatch(given -> same(given, key));
    }

    /** Returns the entries of a block whose keys the user chooses, such as instance names. */
    Map<String, Node> named(String key) {
        Map<String, Node> named = new LinkedHashMap<>();
        block(key).ifPresent(block -> {
            block.acceptAnyKey();
            block.entries.forEach((name, entry) -> {
                if (isBare(entry)) {
                    document.reject(entry.getKeyNode(), "a key of '" + key + "' has no value" + QUOTE_IT);
                } else {
                    named.put(name, entry.getValueNode());
                }
            });
        });
        return named;
    }

    Optional<Block> block(String key) {
        return value(key).map(value -> document.block(value, "'" + key + "'"));
    }

    Optional<Node> required(String key) {
        Optional<Node> value = value(key);
        if (value.isEmpty()) {
            rejectAsMissing("'" + key + "'");
        }
        return value;
    }

    void rejectAsMissing(String keys) {
        if (node instanceof MappingNode) {
            document.reject(node, what + " needs " + keys);
        }
    }

    /** A key with no value counts as absent. */
    Optional<Node> value(String key) {
        asked.add(key);
        List<NodeTuple> found = entries.entrySet().stream()
                .filter(entry -> same(entry.getKey(), key))
                .map(Map.Entry::getValue)
                .toList();
        if (found.size() > 1) {
            document.reject(found.get(1).getKeyNode(), "'" + key + "' appears twice in " + what);
        }
        for (NodeTuple entry : found) {
            Node value = entry.getValueNode();
            if (isBare(entry)
                    && (value.getAnchor().isPresent()
                            || !value.getTag().getValue().startsWith(Tag.PREFIX))) {
                document.reject(
                        entry.getKeyNode(), "the value of '" + key + "' starts with & or !, so it needs quotes");
            }
        }
        return found.stream()
                .map(NodeTuple::getValueNode)
                .filter(value -> !(value instanceof ScalarNode scalar
                        && scalar.isPlain()
                        && Set.of("", "~", "null").contains(scalar.getValue())))
                .findFirst();
    }

    /** Turns off the check for unknown keys, for a block whose type is unknown. */
    void acceptAnyKey() {
        anyKeyGoes = true;
    }

    void rejectUnknownKeys() {
        entries.forEach((key, entry) -> {
            if (!anyKeyGoes && asked.stream().noneMatch(known -> same(known, key))) {
                document.reject(
                        entry.getKeyNode(),
                        shown(key, entry) + " is not a key of " + what + ". Its keys are: " + String.join(", ", asked)
                                + (isBare(entry) ? QUOTE_IT : ""));
            }
        });
    }

    private boolean same(String key, String other) {
        return document.canonical(key).equals(document.canonical(other));
    }

    /**
     * Names a key for a message. A key with no value or with unusual characters is not shown, since it may be part of a
     * password that is missing its quotes or a space.
     */
    private static String shown(String key, NodeTuple entry) {
        return isBare(entry) || !key.matches("[\\w.-]{1,60}") ? "some text" : "'" + key + "'";
    }

    private static boolean isBare(NodeTuple entry) {
        return entry.getValueNode() instanceof ScalarNode value
                && value.isPlain()
                && value.getValue().isEmpty();
    }

    private Optional<String> scalar(Node value, String key) {
        if (value instanceof ScalarNode scalar) {
            return Optional.of(document.text(scalar));
        }
        document.reject(value, "'" + key + "' must be text, not a list or a block");
        return Optional.empty();
    }

    private <T> Optional<T> typed(String key, String expected, Function<String, Optional<T>> parse) {
        Optional<String> text = optionalText(key);
        Optional<T> value = text.flatMap(parse);
        if (text.isPresent() && value.isEmpty()) {
            reject(key, "'" + key + "' must be " + expected);
        }
        return value;
    }
}
