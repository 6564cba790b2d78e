/** Databases as sinks, and handlers in a JDBC transaction. */
@SuppressWarnings("requires-automatic") // The driver fixes its name in its manifest.
module io.wakeline.cdc.jdbc {
    requires transitive io.wakeline.cdc.extract;
    requires static org.postgresql.jdbc;
    requires com.google.common;
    requires org.slf4j;

    exports io.wakeline.cdc.jdbc;
    exports io.wakeline.cdc.jdbc.spi;

    uses io.wakeline.cdc.jdbc.spi.Dialect;
    uses java.sql.Driver;

    provides io.wakeline.cdc.spi.SinkProvider with
            io.wakeline.cdc.jdbc.JdbcSinkProvider;
}
