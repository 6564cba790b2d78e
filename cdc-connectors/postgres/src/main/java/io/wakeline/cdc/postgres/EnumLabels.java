package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The labels of an enum or enum array column. Adding a label changes no row, but renaming one does.
 *
 * @param labels in the order of their oids, so that new ones come last
 */
record EnumLabels(boolean inArray, Map<String, Label> labels) {
    private static final Pattern ELEMENT =
            Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"|([^{},\"]++)", Pattern.DOTALL);

    /**
     * One label.
     *
     * @param fact the label's contribution to the type's digest
     * @param named the transaction that gave the label its name; empty if too old to compare
     */
    record Label(String fact, OptionalInt named) {}

    /** Whether the type had this digest before its newest labels were added. */
    boolean grewFrom(String digest) {
        List<String> facts = labels.values().stream().map(Label::fact).toList();
        for (int count = facts.size() - 1; count > 0; count--) {
            String joined = facts.subList(0, count).stream().sorted().collect(Collectors.joining(","));
            if (digest.equals(Base64.getEncoder()
                    .encodeToString(Hashing.sha256().hashString(joined, UTF_8).asBytes()))) {
                return true;
            }
        }
        return digest.isEmpty();
    }

    /**
     * Whether each label in a value written by this transaction still has that name. If a label got its name after the
     * transaction, it took the name from another label that no catalog read has seen.
     */
    boolean hold(String value, int xid) {
        return inArray
                ? ELEMENT.matcher(value.substring(value.indexOf('{')))
                        .results()
                        .allMatch(element -> element.group(1) != null
                                ? holds(element.group(1).replaceAll("(?s)\\\\(.)", "$1"), xid)
                                : element.group(2).equals("NULL") || holds(element.group(2), xid))
                : holds(value, xid);
    }

    private boolean holds(String name, int xid) {
        Label label = labels.get(name);
        return label != null && (label.named().isEmpty() || label.named().getAsInt() - xid <= 0);
    }
}
