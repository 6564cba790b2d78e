package io.wakeline.cdc.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.debezium.config.CommonConnectorConfig;
import io.debezium.config.Configuration;
import io.debezium.config.Field;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.SourceProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PresetsTest {
    private static final Map<String, DebeziumSource.Builder> SOURCES = Map.of(
            "sqlserver", DebeziumSource.sqlServer("jdbc:sqlserver://localhost;databaseName=shop;encrypt=strict"),
            "oracle", DebeziumSource.oracle("jdbc:oracle:thin:@//localhost:1521/SHOP"),
            "db2", DebeziumSource.db2("jdbc:db2://localhost:50000/SHOP:sslConnection=true;"));

    @ParameterizedTest
    @CsvSource({"sqlserver, driver.encrypt, strict", "oracle, database.dbname, SHOP", "db2, driver.sslConnection, true"
    })
    void theConnectorsOwnValidationAcceptsItsConfiguration(String type, String key, String value) throws Exception {
        Server server = SOURCES.get(type).user("cdc").password("secret").build().server;
        TableSchema table = TableSchema.builder("dbo.\"a, b\"")
                .column("id", ValueKind.INT32)
                .column("card", ValueKind.TEXT)
                .build();
        Map<String, String> properties =
                ConnectorProperties.of(server, "wakeline_1", List.of(table), name -> "id"::equals, true);
        Class<?> settings = Class.forName(server.preset().connectorClass() + "Config");

        List<String> problems = new ArrayList<>();
        Configuration.from(properties)
                .validateAndRecord((Field.Set) settings.getField("ALL_FIELDS").get(null), problems::add);
        assertThat(problems).isEmpty();
        assertThat(settings.getConstructor(Configuration.class).newInstance(Configuration.from(properties)))
                .isInstanceOf(CommonConnectorConfig.class);
        assertThat(properties).containsEntry(key, value);
        assertThat(server.toString()).doesNotContain("secret");
    }

    @Test
    void aPropertyThatWouldBreakAGuaranteeIsRefused() {
        DebeziumSource.Builder source =
                DebeziumSource.db2("jdbc:db2://localhost/SHOP").property("max.batch.size", "100");
        assertThat(source.build().server.properties()).containsKey("max.batch.size");

        assertThatThrownBy(source.property("snapshot.mode", "never").property("decimal.handling.mode", "double")::build)
                .hasMessageContainingAll("snapshot.mode", "decimal.handling.mode");
    }

    @Test
    void oraclesFilterOfTablesIsRefusedSinceItWouldMatchNone() {
        assertThatThrownBy(DebeziumSource.oracle("jdbc:oracle:thin:@//localhost:1521/SHOP")
                        .property("log.mining.query.filter.mode", "in")::build)
                .hasMessageContaining("log.mining.query.filter.mode");
    }

    @Test
    void aMissingDriverIsNamedWithItsCoordinates() {
        assertThatThrownBy(DebeziumSource.db2("jdbc:absent://localhost/SHOP").build().server::connect)
                .hasMessageContaining("com.ibm.db2:jcc");
    }

    @Test
    void eachPresetIsAType() {
        assertThat(ServiceLoader.load(SourceProvider.class))
                .map(SourceProvider::type)
                .containsAll(SOURCES.keySet());
    }
}
