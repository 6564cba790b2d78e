package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Secrets;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.RetryableException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Where a sink writes, and under which names. */
record Target(
        String url,
        Properties credentials,
        @Nullable DataSource dataSource,
        @Nullable Dialect dialect,
        Map<String, String> schemas,
        Map<TablePattern, TableName> tables,
        boolean replaceExisting) {

    static Target of(DataSource dataSource) {
        return new Target("", new Properties(), dataSource, null, Map.of(), Map.of(), false);
    }

    TableName nameOf(TableName source) {
        return tables.entrySet().stream()
                .filter(mapped -> mapped.getKey().matches(source))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElseGet(() -> new TableName(schemas.getOrDefault(source.schema(), source.schema()), source.name()));
    }

    Target at(String otherUrl) {
        return new Target(otherUrl, credentials, dataSource, dialect, schemas, tables, replaceExisting);
    }

    Session connect() {
        return connect(Session.Settings.OURS);
    }

    Session connect(Session.Settings settings) {
        Connection connection = null;
        try {
            connection = dataSource != null
                    ? dataSource.getConnection()
                    : JdbcUrl.parse(url).connect(credentials);
            String product = connection.getMetaData().getDatabaseProductName();
            Dialect chosen = dialect != null
                    ? dialect
                    : Stream.concat(
                                    ServiceLoader.load(Dialect.class).stream().map(ServiceLoader.Provider::get),
                                    Stream.of(new PostgresDialect(), new MariaDbDialect(), new SqliteDialect()))
                            .filter(candidate -> candidate.accepts(product))
                            .findFirst()
                            .orElseThrow(
                                    () -> new SQLException("There is no dialect for " + product + ". Implement one"));
            return new Session(connection, chosen, toString(), settings);
        } catch (SQLException failure) {
            // The driver's exception is not kept as the cause, since it may show the URL.
            String message = "Cannot connect to " + this + ": " + failure.getMessage();
            try (Connection opened = connection) {
                throw Objects.toString(failure.getSQLState(), "").matches("08...|57P0.|53300")
                        ? new RetryableException(message)
                        : new WakelineException(message);
            } catch (SQLException also) {
                throw new WakelineException(message);
            }
        }
    }

    @Override
    public String toString() {
        return dataSource != null ? "the target" : Secrets.address(url);
    }
}
