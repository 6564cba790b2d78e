/** The Listener and its client. */
module io.wakeline.cdc.remote {
    requires transitive io.wakeline.cdc.logger;
    requires org.slf4j;

    exports io.wakeline.cdc.remote;
}
