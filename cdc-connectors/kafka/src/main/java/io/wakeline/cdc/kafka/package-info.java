/** Kafka as a sink: {@link io.wakeline.cdc.kafka.KafkaSink}, and {@link io.wakeline.cdc.kafka.KafkaDecoder} for its consumers. */
@NullMarked
package io.wakeline.cdc.kafka;

import org.jspecify.annotations.NullMarked;
