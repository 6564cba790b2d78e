package io.wakeline.cdc.debezium;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.debezium.internal.StateHistory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Builds a connector's configuration, and stops users from overriding the properties that the guarantees depend on. */
final class ConnectorProperties {
    /** What the connector sends for a value that the server's log lacks. No user's value is equal to it. */
    static final String UNAVAILABLE = "wakeline-" + UUID.randomUUID();

    private static final Map<String, String> FIXED = Map.ofEntries(
            Map.entry("provide.transaction.metadata", "true"),
            Map.entry("heartbeat.interval.ms", "100"),
            Map.entry("tombstones.on.delete", "false"),
            Map.entry("skipped.operations", "none"),
            Map.entry("include.schema.changes", "true"),
            // With 0, the connector would not report which errors it considers transient. The logger does the retrying.
            Map.entry("errors.max.retries", "-1"),
            Map.entry("snapshot.max.threads", "1"),
            Map.entry("decimal.handling.mode", "string"),
            Map.entry("binary.handling.mode", "bytes"),
            Map.entry("time.precision.mode", "isostring"),
            Map.entry("unavailable.value.placeholder", UNAVAILABLE),
            Map.entry("event.processing.failure.handling.mode", "fail"),
            Map.entry("event.converting.failure.handling.mode", "fail"),
            Map.entry("schema.history.internal", StateHistory.class.getName()),
            Map.entry("schema.history.internal.store.only.captured.tables.ddl", "true"));

    private static final Map<String, String> DEFAULTS =
            Map.of("poll.interval.ms", "20", "max.queue.size.in.bytes", "33554432");

    private static final Pattern RESERVED = Pattern.compile(
            "(table|column|topic|offset|schema\\.history|signal|skip|transaction|heartbeat|internal)\\..*|.*\\.(in|ex)clude\\.list"
                    + "|snapshot\\.(mode|select|include|locking|query).*|(transforms|predicates|converters|post\\.processors).*"
                    + "|message\\.key\\.columns|inconsistent\\.schema\\.handling\\.mode|field\\.name\\.adjustment\\.mode|sourceinfo\\.struct\\.maker"
                    + "|log\\.mining\\.(username|clientid)\\..*|log\\.mining\\.query\\.filter\\.mode|log\\.mining\\.buffer\\.transaction\\.events\\.threshold|database\\.(user|password)");

    private ConnectorProperties() {}

    static List<String> problems(Server server) {
        Set<String> presets = server.preset().properties(server.url(), "").keySet();

        return server.properties().keySet().stream()
                .filter(key -> FIXED.containsKey(key)
                        || presets.contains(key)
                        || RESERVED.matcher(key).matches())
                .map(key -> "The connector's property " + key
                        + " cannot be set: Wakeline sets it, or it would break a guarantee")
                .toList();
    }

    static Map<String, String> of(
            Server server,
            String id,
            Collection<TableSchema> tables,
            Function<TableName, Predicate<String>> listed,
            boolean withRows) {
        Map<String, String> all = new TreeMap<>(DEFAULTS);
        all.putAll(FIXED);
        all.putAll(server.preset().properties(server.url(), id));
        all.putAll(server.properties());
        all.putAll(Map.of(
                "name",
                id,
                "topic.prefix",
                id,
                "connector.class",
                server.preset().connectorClass(),
                "database.user",
                server.user(),
                "database.password",
                server.password(),
                "snapshot.mode",
                withRows ? "initial" : "no_data"));
        // An empty list would mean every table.
        all.put(
                "table.include.list",
                tables.isEmpty()
                        ? "(?!)"
                        : tables.stream()
                                .map(table -> literal(table.table(), ""))
                                .collect(Collectors.joining(",")));

        List<String> leftOut = new ArrayList<>();
        for (TableSchema table : tables) {
            Predicate<String> isListed = listed.apply(table.table());
            for (Column column : table.columns()) {
                if (!isListed.test(column.name())) {
                    leftOut.add(literal(table.table(), "." + column.name()));
                }
            }
        }

        if (!leftOut.isEmpty()) {
            all.put("column.exclude.list", String.join(",", leftOut));
        }
        return all;
    }

    /**
     * Quotes a name for the connector's lists, which are comma-separated regular expressions, case-insensitive by
     * default.
     */
    private static String literal(TableName table, String rest) {
        return (table.schema() + "." + table.name() + rest)
                .codePoints()
                .mapToObj(point -> Character.isLetterOrDigit(point) || point == '_'
                        ? Character.toString(point)
                        : String.format("\\x{%x}", point))
                .collect(Collectors.joining("", "(?-i:", ")"));
    }
}
