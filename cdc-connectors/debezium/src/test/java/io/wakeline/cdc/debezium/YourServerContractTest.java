package io.wakeline.cdc.debezium;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.testkit.SqlSourceContract;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs the contract against the server that {@code -Dsource.url} names, as {@code SOURCE_USER} with {@code SOURCE_PASSWORD}. */
@EnabledIfSystemProperty(named = "source.url", matches = ".+")
class YourServerContractTest extends SqlSourceContract {
    private final String url = System.getProperty("source.url");
    private final String user = System.getenv("SOURCE_USER");
    private final String password = Objects.toString(System.getenv("SOURCE_PASSWORD"), "");
    private final String type = url.split(":", -1)[1];

    @Override
    protected ChangeSource newSource() {
        Map<String, Function<String, DebeziumSource.Builder>> presets = Map.of(
                "sqlserver", DebeziumSource::sqlServer, "oracle", DebeziumSource::oracle, "db2", DebeziumSource::db2);
        return presets.get(type).apply(url).user(user).password(password).build();
    }

    @Override
    protected Connection connect() throws SQLException {
        return DriverManager.getConnection(url, user, password);
    }

    @Override
    protected String schema() {
        try (Connection connection = connect()) {
            return connection.getSchema().strip();
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    protected void enableCapture(String table) throws SQLException {
        String statement = switch (type) {
            case "sqlserver" ->
                "exec sys.sp_cdc_enable_table @source_schema = '" + schema()
                        + "', @source_name = 'contract_items', @role_name = null";
            case "oracle" -> "alter table " + table + " add supplemental log data (all) columns";
            default -> "call asncdc.addtable('" + schema() + "', 'CONTRACT_ITEMS')";
        };
        try (Connection connection = connect();
                Statement call = connection.createStatement()) {
            call.execute(statement);
        }
    }
}
