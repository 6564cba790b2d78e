package io.wakeline.cdc;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An {@link ExtractionMap} bound to one schema. Not thread-safe. */
public final class TableMapping {

    private final TableSchema schema;
    private final List<MappingPlan.Field> fields;
    private final ExtractionMap.ImageType imageType;
    private final boolean unchanged;
    private final Optional<String> missingBeforeImages;
    private final RowFilter filter;
    private final Optional<String> undecidedRows;
    private final RowBuilder builder;
    private final Row empty;

    TableMapping(TableSchema logged, MappingPlan plan, ExtractionMap.ImageType imageType) {
        this.schema = plan.schema();
        this.unchanged = schema.equals(logged);
        this.fields = plan.fields();
        this.missingBeforeImages = plan.missingBeforeImages();
        this.imageType = imageType;
        this.filter = plan.filter();
        this.undecidedRows = filter.missingBeforeImages();
        this.builder = new RowBuilder(schema);
        this.empty = Row.empty(schema);
    }

    /** The schema that the consumer sees. */
    public TableSchema schema() {
        return schema;
    }

    /** Returns whether the map has row conditions. */
    public boolean filtersRows() {
        return !filter.isEmpty();
    }

    /** Returns the ids of the columns that the row conditions test. */
    public List<Integer> filteredColumns() {
        return filter.columnIds();
    }

    /** Whether a whole row of the logged schema meets the row conditions. */
    public boolean selects(Row logged) {
        return filter.selects(logged);
    }

    /**
     * Returns whether the table must be reloaded after this entry, because the consumer's rows would no longer be those
     * that meet the conditions. That happens when a notice changes the values that the conditions test, or when a row
     * starts to match and the source has not resent one of its large values.
     */
    public boolean needsLoadAfter(LogEntry entry) {
        if (filter.isEmpty() || entry.schema().eventsOnly()) {
            return false;
        } else if (entry instanceof Change change) {
            return change.operation() == Operation.UPDATE
                    && !change.stale()
                    && !change.after().isWhole()
                    && selected(change) instanceof Change seen
                    && seen.operation() == Operation.INSERT
                    && !seen.after().isWhole();
        }
        return filter.isAffectedBy((TableNotice) entry);
    }

    /**
     * Maps a logged entry and passes the result to {@code out}: nothing, one entry, or two for an update under image
     * type BA.
     */
    public void apply(LogEntry entry, Consumer<LogEntry> out) {
        if (entry instanceof TableNotice notice) {
            Row backfill = unchanged ? notice.backfill() : map(notice, notice.backfill(), MappingPlan.Field::isLogged);
            out.accept(new TableNotice(
                    notice.position(),
                    notice.committedAt(),
                    notice.kind(),
                    backfill,
                    notice.reason(),
                    notice.bounds().in(schema).orElse(notice.bounds()),
                    notice.span()));
        } else if (selected((Change) entry) instanceof Change change) {
            if (missingBeforeImages.isPresent() && change.operation() == Operation.UPDATE) {
                throw new ConfigurationException("Cannot deliver the " + change + ". " + missingBeforeImages.get());
            }
            if (imageType == ExtractionMap.ImageType.BA && change.operation() == Operation.UPDATE) {
                out.accept(map(change.deleteHalf()));
                out.accept(map(change.insertHalf()));
            } else {
                out.accept(map(change));
            }
        }
    }

    /** Returns the change as filtered, or null if its row does not meet the conditions. */
    private @Nullable LogEntry selected(Change change) {
        if (filter.isEmpty() || change.operation() == Operation.TRUNCATE) {
            return change;
        } else if (undecidedRows.isPresent() && !change.before().isEmpty()) {
            throw new ConfigurationException("Cannot deliver the " + change + ". " + undecidedRows.get());
        }
        // An insert into a table of events is an event, so an update must never become one.
        boolean mayCross =
                change.operation() == Operation.UPDATE && !change.schema().eventsOnly();
        return mayCross ? change.crossing(filter::selects) : filter.selects(change.row()) ? change : null;
    }

    private Change map(Change change) {
        if (unchanged) {
            return change;
        }
        Operation operation = change.operation();
        Row row = operation == Operation.TRUNCATE ? empty : map(change, change.row(), field -> true);
        Row before = operation == Operation.UPDATE ? map(change, change.before(), MappingPlan.Field::isLogged) : empty;
        boolean deletes = operation == Operation.DELETE;
        return new Change(
                change.position(),
                change.committedAt(),
                operation,
                deletes ? row : before,
                deletes ? empty : row,
                change.stale(),
                change.source());
    }

    private Row map(LogEntry entry, Row image, Predicate<MappingPlan.Field> filled) {
        for (MappingPlan.Field field : fields) {
            if (filled.test(field)) {
                field.source().add(builder, entry, image);
            } else {
                builder.addAbsent();
            }
        }
        return builder.build();
    }
}
