package io.wakeline.cdc.postgres;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The texts of generated columns' expressions. Printing one locks its table, so each is printed once and kept, until one of the
 * table's columns changes. While the table is locked, the last text serves. Any thread may use it.
 */
final class PrintedExpressions {
    private final Map<String, String> byKey = new ConcurrentHashMap<>();
    private final Map<Long, String> byDefault = new ConcurrentHashMap<>();

    /** Takes the texts that the log has. */
    void recall(TableShape table) {
        table.columns()
                .forEach(column -> Optional.ofNullable(column.expression())
                        .ifPresent(text -> byDefault.putIfAbsent(column.defaultOid(), text)));
    }

    /** The keys of those that need no printing, as an array. */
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
