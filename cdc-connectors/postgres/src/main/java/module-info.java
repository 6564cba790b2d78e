/** The PostgreSQL source. */
@SuppressWarnings("requires-automatic") // The driver fixes its name in its manifest.
module io.wakeline.cdc.postgres {
    requires transitive io.wakeline.cdc;
    requires com.google.common;
    requires org.postgresql.jdbc;
    requires org.slf4j;
    // The driver has no module descriptor to require these.
    requires java.management;
    requires java.naming;

    exports io.wakeline.cdc.postgres;
    exports io.wakeline.cdc.postgres.internal to
            org.postgresql.jdbc;

    provides io.wakeline.cdc.spi.SourceProvider with
            io.wakeline.cdc.postgres.PostgresSourceProvider;
}
