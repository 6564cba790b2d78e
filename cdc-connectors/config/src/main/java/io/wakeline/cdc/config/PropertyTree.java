package io.wakeline.cdc.config;

import com.google.common.base.Splitter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/**
 * A framework's properties, as maps, lists and strings. Keys may be hyphenated, and a list may be one comma-separated
 * string.
 */
final class PropertyTree extends Document {
    private final IdentityHashMap<Node, String> places = new IdentityHashMap<>();
    private final Node root;

    PropertyTree(String prefix, Map<String, ?> properties) {
        this.root = node(prefix, properties);
    }

    @Override
    Block root() {
        return block(root, "the configuration");
    }

    @Override
    String place(Node node) {
        return String.valueOf(places.get(node));
    }

    @Override
    Path resolve(Path relative) {
        return relative.toAbsolutePath().normalize();
    }

    @Override
    String text(ScalarNode node) {
        return node.getValue();
    }

    @Override
    String canonical(String key) {
        return key.replace("-", "").replace("_", "").toLowerCase(Locale.ROOT);
    }

    @Override
    List<Node> asList(Node single) {
        return single instanceof ScalarNode scalar
                ? Splitter.on(',')
                        .trimResults()
                        .omitEmptyStrings()
                        .splitToStream(scalar.getValue())
                        .map(item -> node(place(single), item))
                        .toList()
                : List.of(single);
    }

    @Override
    Map<String, Node> dotted(Map<String, Node> entries) {
        Map<String, Node> flat = new LinkedHashMap<>();
        entries.forEach((key, value) -> flatten(key, value, flat));
        return flat;
    }

    private void flatten(String key, Node value, Map<String, Node> flat) {
        if (value instanceof MappingNode mapping) {
            mapping.getValue()
                    .forEach(entry ->
                            flatten(key + "." + text((ScalarNode) entry.getKeyNode()), entry.getValueNode(), flat));
        } else {
            flat.put(key, value);
        }
    }

    private Node node(String place, Object value) {
        Node node;
        if (value instanceof Map<?, ?> map) {
            List<NodeTuple> entries = new ArrayList<>();
            map.forEach((key, inner) ->
                    entries.add(new NodeTuple(node(place + "." + key, key), node(place + "." + key, inner))));
            node = new MappingNode(Tag.MAP, entries, FlowStyle.BLOCK);
        } else if (value instanceof List<?> list) {
            List<Node> items = new ArrayList<>();
            list.forEach(item -> items.add(node(place + "[" + items.size() + "]", item)));
            node = new SequenceNode(Tag.SEQ, items, FlowStyle.BLOCK);
        } else {
            node = new ScalarNode(Tag.STR, value.toString(), ScalarStyle.DOUBLE_QUOTED);
        }
        places.put(node, place);
        return node;
    }
}
