package io.wakeline.cdc.flink;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

/** Provides the Flink SQL connector {@code 'connector' = 'wakeline'}. */
public final class WakelineTableFactory implements DynamicTableSourceFactory {
    @Override
    public String factoryIdentifier() {
        return Options.IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(Options.TABLE);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Options.SHARED;
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, context);
        helper.validate();
        ReadableConfig options = helper.getOptions();
        LogLocation log = Options.location(options);
        LoggedTable table = find(log, options.get(Options.TABLE));
        ConfigurationException.throwIfAny(SourceSettings.refusal(table).stream().toList());
        context.getCatalogTable().getResolvedSchema().getPrimaryKey().ifPresent(key -> requireKey(key, table.schema()));
        return new TableSource(
                log,
                table.schema(),
                options,
                (RowType) context.getPhysicalRowDataType().getLogicalType(),
                List.of());
    }

    /** An exact match takes precedence over names that differ in letter case. */
    private static LoggedTable find(LogLocation log, String text) {
        TableName name = TableName.parse(text);
        List<LoggedTable> tables = log.stateOf(log.open()).tables().stream()
                .filter(table -> SourceSettings.isPresent(table)
                        && TablePattern.parse(text).matches(table.name()))
                .toList();
        return tables.stream()
                .filter(table -> tables.size() == 1 || table.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new ConfigurationException(
                        tables.isEmpty()
                                ? "The log at " + log + " has no table " + text
                                        + ". A table appears in the log once its load has begun"
                                : "Several tables of the log are called " + text + ". Spell it as the source does"));
    }

    /** Flink does not validate a declared key, and merges rows that share a key value. */
    private static void requireKey(UniqueConstraint declared, TableSchema schema) {
        Set<String> columns = declared.getColumns().stream()
                .map(name -> schema.find(name).map(Column::name).orElse(name))
                .collect(Collectors.toSet());
        if (!columns.equals(Set.copyOf(schema.key()))) {
            throw new ConfigurationException(
                    "The key of " + schema.table() + " is " + (schema.key().isEmpty() ? "none" : schema.key())
                            + ", and not " + declared.getColumns() + ". Declare the table's actual key, or no key");
        }
    }
}
