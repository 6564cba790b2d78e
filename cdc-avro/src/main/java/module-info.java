/** Changes as Avro. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Avro fixes its name in its manifest.
module io.wakeline.cdc.avro {
    requires transitive io.wakeline.cdc;
    requires transitive org.apache.avro;
    // Avro has no descriptor to ask for it.
    requires org.apache.commons.compress;

    exports io.wakeline.cdc.avro;
}
