package io.wakeline.cdc.extract.internal.iterate;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Passes the changes of the row that has a key, also once an update has given it another, and every truncate. */
public final class RowHistory implements Predicate<Change> {
    private final Map<String, String> key;

    /** The keys to which such rows have moved. */
    private final Set<Row> moved = new HashSet<>();

    /** The key has each value as {@link Cell#asText} gives it, under its column's name. */
    public RowHistory(Map<String, String> key) {
        this.key = Map.copyOf(key);
    }

    /** Why no row of these tables can have the key, if none can. */
    public Optional<String> problem(List<TableSchema> tables) {
        return tables.isEmpty() || tables.stream().map(TableSchema::keySchema).anyMatch(this::isOf)
                ? Optional.empty()
                : Optional.of("No table that is read has " + String.join(", ", new TreeSet<>(key.keySet()))
                        + " in its key. That of " + tables.get(0).table() + " is: "
                        + tables.get(0).keySchema().columns().stream()
                                .map(Column::name)
                                .collect(Collectors.joining(", ")));
    }

    @Override
    public boolean test(Change change) {
        if (!isOf(change.schema().keySchema())) {
            return false;
        } else if (change.operation() == Operation.TRUNCATE) {
            moved.removeIf(row -> row.schema().table().equals(change.table()));
            return true;
        }
        boolean followed = moved.remove(change.oldKey()) || matches(change.oldKey());
        if (followed && change.operation() != Operation.DELETE && !matches(change.key())) {
            moved.add(change.key());
        }
        return followed || matches(change.key());
    }

    private boolean isOf(TableSchema keySchema) {
        return key.keySet().stream().allMatch(name -> keySchema.find(name).isPresent());
    }

    private boolean matches(Row row) {
        return key.entrySet().stream()
                .allMatch(part -> holds(
                        row.cell(row.schema().find(part.getKey()).orElseThrow().name()), part.getValue()));
    }

    /** Takes a value as people type it, too. */
    private static boolean holds(Cell cell, String text) {
        if (!cell.hasValue() || cell.isSpecial() || cell.asText().equals(text)) {
            return cell.hasValue() && cell.asText().equals(text);
        }
        try {
            return switch (cell.kind()) {
                case INT16, INT32, INT64, DECIMAL -> new BigDecimal(cell.asText()).compareTo(new BigDecimal(text)) == 0;
                case UUID, BOOLEAN -> cell.asText().equalsIgnoreCase(text);
                case TIME -> LocalTime.parse(text).equals(cell.value());
                case TIMESTAMP -> LocalDateTime.parse(text.replace(' ', 'T')).equals(cell.value());
                case INSTANT ->
                    OffsetDateTime.parse(text.replace(' ', 'T')).toInstant().equals(cell.value());
                case DATE -> LocalDate.parse(text).equals(cell.value());
                default ->
                    cell.column().type().sourceName().startsWith("character(")
                            && cell.asText().stripTrailing().equals(text);
            };
        } catch (NumberFormatException | DateTimeParseException otherKind) {
            return false;
        }
    }
}
