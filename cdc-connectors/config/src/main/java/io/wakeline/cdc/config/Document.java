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

/** A tree of keys and values, and the mistakes found in it so far, each with its place. No message quotes a value, which may be a secret. */
abstract class Document {
    private record Mistake(int line, String text) {}

    private final List<Mistake> mistakes = new ArrayList<>();
    private final List<Block> blocks = new ArrayList<>();

    abstract Block root();

    /** Where a node stands, for a message. */
    abstract String place(Node node);

    abstract Path resolve(Path relative);

    abstract String text(ScalarNode node);

    /** Two keys are the same if this gives the same for them. */
    abstract String canonical(String key);

    /** The items of a single value that stands where a list is expected. */
    abstract List<Node> asList(Node single);

    /** The entries of a block whose keys may hold dots, each under its whole key. */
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

    /** Runs a builder, and puts what it refuses at the node's place, unless that only follows from a mistake on the way. */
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

    /** Throws if anything is wrong, which includes a key that nobody has asked for. */
    final void finish() {
        blocks.forEach(Block::rejectUnknownKeys);
        ConfigurationException.throwIfAny(mistakes.stream()
                .distinct()
                .sorted(Comparator.comparingInt(Mistake::line))
                .map(Mistake::text)
                .toList());
    }
}
