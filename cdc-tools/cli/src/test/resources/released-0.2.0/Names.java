import io.wakeline.cdc.debezium.DebeziumSource;
import io.wakeline.cdc.debezium.Preset;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.micrometer.WakelineMetrics;
import io.wakeline.cdc.mysql.MySqlSource;
import io.wakeline.cdc.spi.ChangeSource;

/** Compiles the manual's names from the artifacts that cdc-examples does not depend on. */
class Names {
    static void onlyCompiled(Monitor monitor, Preset preset) {
        ChangeSource mysql = MySqlSource.builder("").user("cdc").password("a").build();
        ChangeSource sqlServer = DebeziumSource.sqlServer("").user("cdc").password("a").build();
        io.micrometer.core.instrument.binder.MeterBinder meters = new WakelineMetrics(monitor);
    }
}
