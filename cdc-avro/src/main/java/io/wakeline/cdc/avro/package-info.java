/**
 * Changes as Avro: messages from {@link io.wakeline.cdc.avro.AvroEncoder}, and container files from
 * {@link io.wakeline.cdc.avro.AvroFileSink}.
 */
@NullMarked
package io.wakeline.cdc.avro;

import org.jspecify.annotations.NullMarked;
