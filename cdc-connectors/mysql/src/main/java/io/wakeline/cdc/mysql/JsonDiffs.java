package io.wakeline.cdc.mysql;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.wakeline.cdc.mysql.BinaryJson.Elements;
import io.wakeline.cdc.mysql.BinaryJson.Members;
import io.wakeline.cdc.mysql.BinaryJson.Node;
import java.io.IOException;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Applies what MySQL logs in place of a JSON value under {@code binlog_row_value_options=PARTIAL_JSON}. */
final class JsonDiffs {
    private static final int REPLACE = 0;
    private static final int REMOVE = 2;

    /** One step of a path, as the server prints it: {@code .name}, {@code ."a name"}, {@code [3]} or {@code [last-1]}. */
    private static final Pattern STEP = Pattern.compile("\\.(\"(?:[^\"\\\\]|\\\\.)*+\"|[^.\\[]+)|\\[(last-?)?(\\d*)]");

    private JsonDiffs() {}

    /** Each diff is an operation, a path, and unless it removes, a value. The document is changed in place. */
    static Node apply(Node document, Wire diffs) {
        Node root = document;
        while (diffs.remaining() > 0) {
            int operation = diffs.u8();
            List<MatchResult> path =
                    STEP.matcher(diffs.text(diffs.packed())).results().toList();
            Node value = operation == REMOVE ? null : BinaryJson.read(diffs.slice(diffs.packed()));
            if (path.size() > BinaryJson.GREATEST_DEPTH) {
                throw Wire.malformed("a JSON path is too long");
            } else if (path.isEmpty()) {
                root = requireNonNull(value);
                continue;
            }
            Node parent = root;
            for (MatchResult step : path.subList(0, path.size() - 1)) {
                parent = parent instanceof Elements elements
                        ? elements.nodes().get(index(step, elements))
                        : requireNonNull(((Members) parent).nodes().get(name(step)));
            }
            edit(parent, path.get(path.size() - 1), operation, value);
        }
        return root;
    }

    private static void edit(Node parent, MatchResult step, int operation, @Nullable Node value) {
        if (parent instanceof Members members) {
            members.nodes().compute(name(step), (name, old) -> value);
            return;
        }
        List<Node> nodes = ((Elements) parent).nodes();
        int index = index(step, (Elements) parent);
        if (value == null) {
            nodes.remove(index);
        } else if (operation == REPLACE) {
            nodes.set(index, value);
        } else {
            nodes.add(Math.max(0, Math.min(index, nodes.size())), value);
        }
    }

    private static int index(MatchResult step, Elements of) {
        int number = step.group(3).isEmpty() ? 0 : Integer.parseInt(step.group(3));
        return step.group(2) == null ? number : of.nodes().size() - 1 - number;
    }

    private static String name(MatchResult step) {
        if (!step.group(1).startsWith("\"")) {
            return step.group(1);
        }
        try (JsonParser quoted = new JsonFactory().createParser(step.group(1))) {
            return quoted.nextTextValue();
        } catch (IOException malformed) {
            throw new IllegalArgumentException("A JSON path has a name that cannot be read");
        }
    }
}
