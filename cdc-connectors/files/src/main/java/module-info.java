/** Sinks that write changes to files. */
module io.wakeline.cdc.files {
    requires transitive io.wakeline.cdc;
    requires com.google.common;
    requires io.wakeline.cdc.avro;

    exports io.wakeline.cdc.files;

    provides io.wakeline.cdc.spi.SinkProvider with
            io.wakeline.cdc.files.FileSinkProvider;
}
