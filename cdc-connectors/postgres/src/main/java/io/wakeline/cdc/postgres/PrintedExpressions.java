package io.wakeline.cdc.postgres;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Caches the text of generated columns' expressions, because printing one locks its table. An expression is printed
 * again only when a column of its table changes. While the table is locked, the last text is used. Thread-safe.
 */
final class PrintedExpressions {
    private final Map<String, String> byKey = new ConcurrentHashMap<>();
    private final Map<Long, String> byDefault = new ConcurrentHashMap<>();

    /** Seeds the cache with the expressions that the log has. */
    void recall(TableShape table) {
        table.columns()
                .forEach(column -> Optional.ofNullable(column.expression())
                        .ifPresent(text -> byDefault.putIfAbsent(column.defaultOid(), text)));
    }

    /** The keys of the cached expressions, as an SQL array. */
    String known() {
        return "{" + String.join(",", byKey.keySet()) + "}";
    }

    String text(String key, long defaultOid, @Nullable String printed) {
        if (printed != null) {
            byKey.put(key, printed);
            byDefault.put(defaultOid, printed);
        }
        return byKey.getOrDefault(key, byDefault.getOrDefault(defaultOid, ""));
    }
}
