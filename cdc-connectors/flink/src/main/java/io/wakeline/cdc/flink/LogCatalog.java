package io.wakeline.cdc.flink;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;

/**
 * A read-only catalog of a log's current tables, with a database for each schema. The superclass handles everything
 * that a log does not have, such as views and functions.
 */
final class LogCatalog extends GenericInMemoryCatalog {
    private final LogLocation location;
    private final ChangeLog log;
    private final Map<String, String> options;

    LogCatalog(String name, LogLocation location, Map<String, String> options) {
        super(name, "public");
        this.location = location;
        this.log = location.open();
        this.options = options;
    }

    @Override
    public void open() {
        location.stateOf(log);
    }

    @Override
    public List<String> listDatabases() {
        return Stream.concat(
                        Stream.of(getDefaultDatabase()),
                        tables().map(table -> table.table().schema()))
                .distinct()
                .toList();
    }

    @Override
    public boolean databaseExists(String database) {
        return listDatabases().contains(database);
    }

    @Override
    public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
        requireDatabase(database);
        return new CatalogDatabaseImpl(Map.of(), "");
    }

    @Override
    public List<String> listTables(String database) throws DatabaseNotExistException {
        requireDatabase(database);
        return tables().map(TableSchema::table)
                .filter(table -> table.schema().equals(database))
                .map(TableName::name)
                .toList();
    }

    @Override
    public boolean tableExists(ObjectPath path) {
        return find(path).isPresent();
    }

    /** Only the key is NOT NULL, since rows from before a column was added lack its value. */
    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
        TableSchema table = find(path).orElseThrow(() -> new TableNotExistException(getName(), path));
        List<String> key = table.eventsOnly() ? List.of() : table.key();
        Schema.Builder schema = Schema.newBuilder();
        for (Column column : table.columns()) {
            DataType type = FlinkTypes.of(column.type());
            if (column.sent()) {
                schema.column(column.name(), key.contains(column.name()) ? type.notNull() : type);
            }
        }
        Map<String, String> all = new HashMap<>(options);
        all.put(FactoryUtil.CONNECTOR.key(), Options.IDENTIFIER);
        all.put(Options.TABLE.key(), table.table().toString());
        return CatalogTable.newBuilder()
                .schema((key.isEmpty() ? schema : schema.primaryKey(key)).build())
                .options(all)
                .build();
    }

    @Override
    public void createDatabase(String name, CatalogDatabase database, boolean ignoreIfExists) {
        throw readOnly();
    }

    @Override
    public void dropDatabase(String name, boolean ignoreIfNotExists, boolean cascade) {
        throw readOnly();
    }

    @Override
    public void createTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists) {
        throw readOnly();
    }

    @Override
    public void alterTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfNotExists) {
        throw readOnly();
    }

    @Override
    public void renameTable(ObjectPath path, String name, boolean ignoreIfNotExists) {
        throw readOnly();
    }

    @Override
    public void dropTable(ObjectPath path, boolean ignoreIfNotExists) {
        throw readOnly();
    }

    private Stream<TableSchema> tables() {
        return location.stateOf(log).tables().stream()
                .filter(SourceSettings::isPresent)
                .map(LoggedTable::schema);
    }

    private Optional<TableSchema> find(ObjectPath path) {
        return tables().filter(
                        table -> table.table().equals(new TableName(path.getDatabaseName(), path.getObjectName())))
                .findFirst();
    }

    private void requireDatabase(String database) throws DatabaseNotExistException {
        if (!databaseExists(database)) {
            throw new DatabaseNotExistException(getName(), database);
        }
    }

    private CatalogException readOnly() {
        return new CatalogException("Catalog " + getName()
                + " is a view of a log, and cannot be changed. Use CREATE TEMPORARY, or another catalog");
    }
}
