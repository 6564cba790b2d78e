package io.wakeline.cdc.avro;

import io.wakeline.cdc.spi.ChangeEncoder;
import org.apache.avro.Schema;

/**
 * The Avro schema of one table schema, and the writing of its changes in Avro's binary encoding, straight from the row.
 */
interface TableLayout extends ChangeEncoder {
    Schema schema();
}
