package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.mariadb.MariaDbDialect;
import io.wakeline.cdc.jdbc.internal.postgres.PostgresDialect;
import io.wakeline.cdc.jdbc.internal.sqlite.SqliteDialect;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.support.Secrets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Where a sink writes, and under which names. */
public record Target(
        String url,
        Properties credentials,
        @Nullable DataSource dataSource,
        @Nullable Dialect dialect,
        Map<String, String> schemas,
        Map<TablePattern, TableName> tables,
        boolean replaceExisting,
        Watchdog watchdog) {

    public static Target of(DataSource dataSource) {
        return new Target("", new Properties(), dataSource, null, Map.of(), Map.of(), false, new Watchdog());
    }

    public TableName nameOf(TableName source) {
        return tables.entrySet().stream()
                .filter(mapped -> mapped.getKey().matches(source))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElseGet(() -> new TableName(schemas.getOrDefault(source.schema(), source.schema()), source.name()));
    }

    /** The mappings that apply to none of these tables of the source, as the configuration writes them. */
    public List<String> unusedMappings(Collection<TableName> sources) {
        return Stream.concat(
                        schemas.keySet().stream()
                                .filter(schema ->
                                        sources.stream().map(TableName::schema).noneMatch(schema::equalsIgnoreCase))
                                .map(schema -> "schemas: " + schema),
                        tables.keySet().stream()
                                .filter(pattern -> sources.stream().noneMatch(pattern::matches))
                                .map(pattern -> "tables: " + pattern))
                .toList();
    }

    public Target at(String otherUrl) {
        return new Target(otherUrl, credentials, dataSource, dialect, schemas, tables, replaceExisting, watchdog);
    }

    public Session connect() {
        return connect(Session.Settings.OURS);
    }

    public Session connect(Session.Settings settings) {
        Connection connection = null;
        try {
            connection = open();
            return new Session(connection, dialectOf(connection), this, settings);
        } catch (SQLException failure) {
            // The driver's exception is not kept as the cause, since it may show the URL.
            String message = "Cannot connect to " + this + ": " + failure.getMessage();
            boolean isTransient = TransientErrors.whileConnecting(failure)
                    || (dataSource != null && connection == null && TransientErrors.isOfPool(failure))
                    || (dialect != null && dialect.isTransient(failure));
            try (Connection opened = connection) {
                // It only has to be closed.
            } catch (SQLException broken) {
                // The first failure says why.
            }
            throw isTransient ? new RetryableException(message) : new WakelineException(message);
        }
    }

    /** Opens a connection without setting up its session. */
    public Connection open() throws SQLException {
        return dataSource != null
                ? dataSource.getConnection()
                : JdbcUrl.parse(url).connect(credentials);
    }

    private Dialect dialectOf(Connection connection) throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        return dialect != null
                ? dialect
                : Stream.concat(
                                ServiceLoader.load(Dialect.class).stream().map(ServiceLoader.Provider::get),
                                Stream.of(new PostgresDialect(), new MariaDbDialect(), new SqliteDialect()))
                        .filter(candidate -> candidate.accepts(product))
                        .findFirst()
                        .orElseThrow(() ->
                                new SQLException("There is no dialect for " + product + ". Implement Dialect for it"));
    }

    @Override
    public String toString() {
        return dataSource != null ? "the target" : Secrets.address(url);
    }
}
