package io.wakeline.cdc;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** An {@link ExtractionMap} fitted to one schema. For one thread. */
public final class TableMapping {

    private final TableSchema schema;
    private final List<MappingPlan.Field> fields;
    private final ExtractionMap.ImageType imageType;
    private final boolean unchanged;
    private final Optional<String> missingBeforeImages;
    private final RowBuilder builder;
    private final Row empty;

    TableMapping(TableSchema logged, MappingPlan plan, ExtractionMap.ImageType imageType) {
        this.schema = plan.schema();
        this.unchanged = schema.equals(logged);
        this.fields = plan.fields();
        this.missingBeforeImages = plan.missingBeforeImages();
        this.imageType = imageType;
        this.builder = new RowBuilder(schema);
        this.empty = Row.empty(schema);
    }

    /** The schema that the consumer sees. */
    public TableSchema schema() {
        return schema;
    }

    /** Hands over what the consumer sees of a logged entry: one entry, or two for an update under image type BA. */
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
        } else if (entry instanceof Change change) {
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
