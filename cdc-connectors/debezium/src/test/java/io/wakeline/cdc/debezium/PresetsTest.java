package io.wakeline.cdc.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchException;

import com.google.common.collect.Iterables;
import com.google.common.reflect.Reflection;
import io.debezium.config.CommonConnectorConfig;
import io.debezium.config.Configuration;
import io.debezium.config.Field;
import io.debezium.connector.base.ChangeEventQueue;
import io.debezium.connector.base.DefaultQueueProvider;
import io.debezium.connector.oracle.OracleConnectorConfig;
import io.debezium.connector.oracle.OracleErrorHandler;
import io.debezium.connector.oracle.OracleOffsetContext;
import io.debezium.pipeline.DataChangeEvent;
import io.debezium.util.LoggingContext;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceProvider;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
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
    void oracleLooksForTransactionsThatAreOpenAtASnapshot() {
        Server server = SOURCES.get("oracle").user("cdc").password("secret").build().server;
        Map<String, String> properties =
                ConnectorProperties.of(server, "wakeline_1", List.of(), name -> column -> true, true);

        assertThat(new OracleConnectorConfig(Configuration.from(properties))
                        .getLogMiningTransactionSnapshotBoundaryMode())
                .isEqualTo(OracleConnectorConfig.TransactionSnapshotBoundaryMode.ALL);
    }

    @Test
    void oraclesPositionsKeepThoseTransactionsAcrossRestarts() throws SQLException {
        Map<String, ?> first = positionAfter(
                Map.of(),
                List.of(
                        Map.of(
                                "scn",
                                "100",
                                "snapshot_scn",
                                "100",
                                "snapshot",
                                "INITIAL",
                                "snapshot_pending_tx",
                                "0a:90"),
                        Map.of("scn", "100", "snapshot_scn", "100")));
        Map<String, ?> second =
                positionAfter(first, List.of(Map.of("scn", "89", "snapshot_scn", "100", "commit_scn", "110:1:0b")));

        assertThat(second.get("scn")).isEqualTo("89");
        assertThat(OracleOffsetContext.loadSnapshotPendingTransactions(second)).containsOnlyKeys("0a");
    }

    private static Map<String, ?> positionAfter(Map<String, ?> start, List<Map<String, ?>> heartbeats)
            throws SQLException {
        List<Map<String, ?>> positions = new ArrayList<>();
        ChangeWriter out = Reflection.newProxy(ChangeWriter.class, (self, method, arguments) -> {
            if (method.getName().equals("commit")) {
                positions.add(Offsets.decode((byte[]) arguments[0]));
            }
            return null;
        });
        Transactions transactions = new Transactions(new OraclePreset(), new BridgeState(new byte[0]), null, start);
        Schema empty = SchemaBuilder.struct().build();
        for (Map<String, ?> offset : heartbeats) {
            transactions.accept(new SourceRecord(Map.of(), offset, "", empty, new Struct(empty)), out);
        }
        return Iterables.getOnlyElement(positions);
    }

    @ParameterizedTest
    @CsvSource({
        "ORA-01291: missing logfile, true",
        "ORA-00310: archived log, true",
        "ORA-01031: insufficient privileges, false"
    })
    void whatOraclesConnectorWouldRetryIsRetried(String error, boolean retried) {
        Server server = SOURCES.get("oracle").user("cdc").password("secret").build().server;
        Map<String, String> properties =
                ConnectorProperties.of(server, "wakeline_1", List.of(), name -> column -> true, true);
        DefaultQueueProvider<DataChangeEvent> provider = new DefaultQueueProvider<>();
        provider.configure(properties);
        ChangeEventQueue<DataChangeEvent> queue = new ChangeEventQueue.Builder<DataChangeEvent>()
                .pollInterval(Duration.ofMillis(1))
                .maxBatchSize(1)
                .maxQueueSize(2)
                .queueProvider(provider)
                .loggingContextSupplier(() -> LoggingContext.forConnector("oracle", "test", "test"))
                .build();
        new OracleErrorHandler(new OracleConnectorConfig(Configuration.from(properties)), queue, null)
                .setProducerThrowable(new SQLException(error));

        assertThat(Failures.of(catchException(queue::poll), server.preset()))
                .hasMessageContaining(error)
                .matches(failure -> (failure instanceof RetryableException) == retried);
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
