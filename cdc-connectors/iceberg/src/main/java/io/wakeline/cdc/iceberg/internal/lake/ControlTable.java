package io.wakeline.cdc.iceberg.internal.lake;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogTable;
import io.wakeline.cdc.iceberg.internal.catalog.Cleaner;
import io.wakeline.cdc.iceberg.internal.catalog.Identifiers;
import io.wakeline.cdc.iceberg.internal.catalog.Retention;
import io.wakeline.cdc.iceberg.internal.catalog.Stamp;
import io.wakeline.cdc.iceberg.internal.catalog.Writer;
import io.wakeline.cdc.iceberg.internal.rows.ParquetRows;
import io.wakeline.cdc.iceberg.internal.rows.RowFile;
import io.wakeline.cdc.iceberg.internal.rows.Storage;
import io.wakeline.cdc.iceberg.internal.rows.TableRows;
import io.wakeline.cdc.iceberg.internal.rows.Workspace;
import io.wakeline.cdc.iceberg.internal.schema.Layout;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * An instance's own Iceberg table, whose commit decides whether a commit of the sink has happened. It has one row for the instance, with
 * no table name, and one for each table. Each write replaces all rows.
 *
 * <p>The state is in rows and not in properties or summaries, so it outlasts compaction and expiry, and may be of any size.
 */
final class ControlTable {
    private static final int FORMAT = 1;
    private static final Retention RETENTION = new Retention(20, Duration.ofDays(1));

    private static final Schema SCHEMA = new Schema(
            Types.NestedField.optional(1, "table_name", Types.StringType.get()),
            Types.NestedField.optional(2, "snapshot_id", Types.LongType.get()),
            Types.NestedField.optional(3, "log_position", Types.StringType.get()),
            Types.NestedField.optional(4, "state", Types.StringType.get()),
            Types.NestedField.optional(5, "checkpoint", Types.StringType.get()));

    /**
     * All that the table holds.
     *
     * @param published the position that the tables' snapshots stand at. It is behind the checkpoint while a commit is pending
     * @param journal the location of the pending commit's {@link DeleteJournal}
     */
    record Content(
            Checkpoint checkpoint,
            Optional<Position> published,
            @Nullable String journal,
            Collection<TableState> tables) {
        static final Content EMPTY = new Content(Checkpoint.START, Optional.empty(), null, List.of());
    }

    private final CatalogTable table;
    private final Cleaner cleaner;

    private ControlTable(Catalog catalog, SinkContext context, Writer writer) {
        this.table = new CatalogTable(catalog, Identifiers.controlTableOf(context), "", writer);
        this.cleaner = new Cleaner(table, RETENTION);
    }

    /** Reads it as it is now, and disturbs no writer. */
    static Content peek(Catalog catalog, SinkContext context) throws IOException {
        ControlTable control = new ControlTable(catalog, context, Writer.readOnly(context));
        return control.table.load() ? control.read() : Content.EMPTY;
    }

    /** Creates the table if need be, and commits a new epoch. No earlier writer can commit after that, and neither can a request of theirs that is still on its way. */
    static ControlTable takeOver(Catalog catalog, SinkContext context, AtomicBoolean cancelled) {
        CatalogTable seen = new ControlTable(catalog, context, Writer.readOnly(context)).table;
        if (!seen.load()) {
            seen.create(new Layout(SCHEMA, PartitionSpec.unpartitioned()), Map.of(TableProperties.FORMAT_VERSION, "2"));
        }
        // The clock keeps epochs rising even if somebody drops this table.
        long epoch = Math.max(seen.stamp().epoch() + 1, System.currentTimeMillis());
        ControlTable control = new ControlTable(catalog, context, new Writer(context.key(), epoch, cancelled));
        if (!control.table.load()
                || control.table.stamp().epoch() == epoch
                || !control.table.commitEpoch()
                || !control.table.load()) {
            throw new RetryableException("Another program has changed " + seen.identifier() + " while instance "
                    + context.instance() + " was starting");
        }
        control.cleaner.noteLastCommit();
        return control;
    }

    Storage storage() {
        return table;
    }

    Writer writer() {
        return table.writer();
    }

    /** Its content when it was last loaded. */
    Content read() throws IOException {
        List<@Nullable Object[]> rows = new ArrayList<>();
        for (FileScanTask file : table.files()) {
            ParquetRows.readLive(
                    RowFile.of(table, file),
                    SCHEMA.columns(),
                    Expressions.alwaysTrue(),
                    (position, values) -> rows.add(values));
        }
        List<@Nullable Object[]> own =
                rows.stream().filter(row -> row[0] == null).toList();
        if (rows.isEmpty()) {
            return Content.EMPTY;
        } else if (own.size() != 1) {
            throw new WakelineException("Another program has changed the rows of " + table.identifier()
                    + ". Roll it back to its last snapshot from Wakeline");
        }
        JsonNode instance = JsonUtil.mapper().readTree((String) own.get(0)[3]);
        if (instance.path("format").asInt() > FORMAT) {
            throw new WakelineException(
                    table.identifier() + " was written by a newer version of Wakeline. Upgrade this one");
        }
        List<TableState> tables = new ArrayList<>();
        for (@Nullable Object[] row : Iterables.filter(rows, each -> each[0] != null)) {
            tables.add(JsonUtil.mapper().readValue((String) row[3], TableState.class));
        }
        return new Content(
                Checkpoint.parse(String.valueOf(own.get(0)[4])),
                Optional.ofNullable((String) own.get(0)[2]).map(Position::parse),
                instance.path("journal").textValue(),
                tables);
    }

    /** Replaces its content, or throws a {@link FencedException} if another writer has taken over. */
    void write(Content content, Workspace workspace) throws IOException {
        String position = content.published().map(Position::toString).orElse(null);
        TableRows rows = new TableRows(workspace, table, new Layout(SCHEMA, PartitionSpec.unpartitioned()), key -> {});
        String instance = JsonUtil.mapper()
                .createObjectNode()
                .put("format", FORMAT)
                .put("journal", content.journal())
                .toString();
        rows.append(new Object[] {
            null, null, position, instance, content.checkpoint().toString()
        });
        for (TableState state : content.tables()) {
            rows.append(new Object[] {
                Identifiers.of(state.name()).toString(),
                state.snapshot,
                position,
                JsonUtil.mapper().writeValueAsString(state),
                null
            });
        }
        String commit = UUID.randomUUID().toString();
        // A request that was sent twice can succeed and still be reported as a conflict, so the stamp decides.
        while (!loadStamp().commit().equals(commit)
                && table.commitRows(rows, Layout.of(table.metadata()), commit, requireNonNullElse(position, ""))
                        .isEmpty()) {
            cleaner.noteConflict();
        }
    }

    void clean() throws IOException {
        table.deleteDiscarded();
        cleaner.clean(List.of());
    }

    private Stamp loadStamp() {
        if (!table.load()) {
            throw new WakelineException(
                    "Another program has dropped " + table.identifier() + ", which holds the instance's checkpoint");
        }
        return table.stamp();
    }
}
