/** The log, its writer and its readers. */
module io.wakeline.cdc.logger {
    requires transitive io.wakeline.cdc;
    requires com.google.common;
    requires org.slf4j;

    exports io.wakeline.cdc.logger;
    exports io.wakeline.cdc.logger.spi;

    uses io.wakeline.cdc.spi.RowStoreProvider;
}
