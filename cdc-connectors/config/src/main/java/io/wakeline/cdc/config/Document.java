package io.wakeline.cdc.config;

import io.wakeline.cdc.ConfigurationException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;

/**
 * A tree of keys and values, and the errors found in it so far, each with its location. Messages never quote a value,
 * which may be a secret.
 */
abstract class Document {
    private record Mistake(int line, String text) {}

    private final List<Mistake> mistakes = new ArrayList<>();
    private final List<Block> blocks = new ArrayList<>();

    abstract Block root();

    /** Returns a node's location, for messages. */
    abstract String place(Node node);

    abstract Path resolve(Path relative);

    abstract String text(ScalarNode node);

    /** Normalizes a key for comparison. */
    abstract String canonical(String key);

    /** Returns the items of a single value that was given where a list is expected. */
    abstract List<Node> asList(Node single);

    /** Flattens a block whose keys may contain dots, so that each entry is under its full key. */
    abstract Map<String, Node> dotted(Map<String, Node> entries);

    static int lineOf(Node node) {
        return node.getStartMark().map(mark -> mark.getLine() + 1).orElse(1);
    }

    final Block block(Node node, String what) {
        Block block = new Block(this, node, what);
        blocks.add(block);
        return block;
    }

    final void reject(Node node, String problem) {
        mistakes.add(new Mistake(lineOf(node), place(node) + ": " + problem));
    }

    /**
     * Runs a builder and records its errors at the node's location, unless an error was already recorded during the
     * run, from which they would only follow.
     */
    final <T> Optional<T> attempt(Node node, Supplier<T> build) {
        int before = mistakes.size();
        try {
            return Optional.of(build.get());
        } catch (ConfigurationException refused) {
            if (mistakes.size() == before) {
                refused.problems().forEach(problem -> reject(node, problem));
            }
            return Optional.empty();
        }
    }

    /** Throws if any error was found, including a key that was never read. */
    final void finish() {
        blocks.forEach(Block::rejectUnknownKeys);
        ConfigurationException.throwIfAny(mistakes.stream()
                .distinct()
                .sorted(Comparator.comparingInt(Mistake::line))
                .map(Mistake::text)
                .toList());
    }
}
