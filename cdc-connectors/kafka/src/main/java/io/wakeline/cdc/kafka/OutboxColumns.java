package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds a message from the columns of an outbox row.
 *
 * @param topic the topic's column, or null if all messages go to one topic
 * @param headers maps each header's name to its column
 */
record OutboxColumns(@Nullable String topic, String key, String payload, Map<String, String> headers) {
    Optional<String> problem(TableSchema table) {
        String missing = Stream.concat(Stream.of(topic, key, payload), headers.values().stream())
                .filter(name ->
                        name != null && table.find(name).filter(Column::sent).isEmpty())
                .distinct()
                .collect(Collectors.joining(", "));
        return missing.isEmpty()
                ? Optional.empty()
                : Optional.of("The outbox " + table.table() + " has no column " + missing
                        + " that its source sends. Name its columns with "
                        + Remedies.either(
                                "topicColumn, keyColumn, payloadColumn and headerColumns",
                                "topicColumn, keyColumn, payloadColumn and header"));
    }

    OutboxMessage messageOf(Row row) {
        Map<String, String> values = new LinkedHashMap<>();
        headers.forEach(
                (name, column) -> Optional.ofNullable(text(row, column)).ifPresent(text -> values.put(name, text)));
        Cell content = cell(row, payload);
        return new OutboxMessage(
                topic == null ? "" : Objects.requireNonNullElse(text(row, topic), ""),
                text(row, key),
                content.isNull()
                        ? null
                        : content.kind() == ValueKind.BYTES
                                ? content.asBytes()
                                : content.asText().getBytes(UTF_8),
                values);
    }

    private static @Nullable String text(Row row, String column) {
        Cell cell = cell(row, column);
        return cell.isNull() ? null : cell.asText();
    }

    private static Cell cell(Row row, String column) {
        return row.cell(row.schema().find(column).orElseThrow().name());
    }
}
