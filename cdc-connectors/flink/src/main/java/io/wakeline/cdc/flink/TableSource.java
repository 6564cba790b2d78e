package io.wakeline.cdc.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/**
 * One table of a log, for Flink's planner. Only the columns that a query uses are converted, so other columns cannot
 * fail the query.
 */
final class TableSource
        implements ScanTableSource, SupportsProjectionPushDown, SupportsReadingMetadata, SupportsSourceWatermark {
    private static final String COMMIT_TIME = "commit-time";
    private static final DataType TIME = DataTypes.TIMESTAMP_LTZ(3).notNull();
    private static final int LONGEST_TABLE_IN_NAME = 50;

    private final LogLocation log;
    private final TableSchema schema;
    private final ReadableConfig options;
    private RowType columns;
    private List<String> metadata;

    TableSource(LogLocation log, TableSchema schema, ReadableConfig options, RowType columns, List<String> metadata) {
        this.log = log;
        this.schema = schema;
        this.options = options;
        this.columns = columns;
        this.metadata = metadata;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return schema.eventsOnly() ? ChangelogMode.insertOnly() : ChangelogMode.all();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        WakelineSource.Builder source =
                WakelineSource.builder(log).tables(exactly()).idleTimeout(options.get(Options.IDLE_TIMEOUT));
        options.getOptional(Options.NAME).ifPresent(name -> source.name(name + "-" + tableInName()));
        if (options.get(Options.BOUNDED)) {
            source.bounded();
        }
        List<RowType.RowField> fields = new ArrayList<>(columns.getFields());
        metadata.forEach(key -> fields.add(new RowType.RowField("$" + key, TIME.getLogicalType())));
        TypeInformation<RowData> type = context.createTypeInformation(new RowType(false, fields));
        return SourceProvider.of(source.build(type, RowDataMapper.plan(schema, columns, metadata)));
    }

    @Override
    public boolean supportsNestedProjection() {
        return false;
    }

    @Override
    public void applyProjection(int[][] projected, DataType produced) {
        RowType all = columns;
        columns = new RowType(
                false,
                Stream.of(projected).map(path -> all.getFields().get(path[0])).toList());
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
        return Map.of(COMMIT_TIME, TIME);
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType produced) {
        metadata = List.copyOf(keys);
    }

    @Override
    public void applySourceWatermark() {
        // The source always emits its watermarks.
    }

    @Override
    public DynamicTableSource copy() {
        return new TableSource(log, schema, options, columns, metadata);
    }

    @Override
    public String asSummaryString() {
        return "Wakeline " + schema.table();
    }

    /** Returns a quoted, case-sensitive pattern for this table. */
    private String exactly() {
        return Stream.of(schema.table().schema(), schema.table().name())
                .map(part -> '"' + part.replace("\"", "\"\"") + '"')
                .collect(Collectors.joining("."));
    }

    /** Returns the table's part of the consumer name, since each table of a job is a separate consumer. */
    private String tableInName() {
        String table = schema.table().toString();
        return table.matches("[\\w.]{1," + LONGEST_TABLE_IN_NAME + "}")
                ? table
                : UUID.nameUUIDFromBytes(table.getBytes(UTF_8)).toString();
    }
}
