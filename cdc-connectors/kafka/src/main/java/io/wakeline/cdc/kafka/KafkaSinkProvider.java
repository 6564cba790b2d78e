package io.wakeline.cdc.kafka;

import io.wakeline.cdc.avro.AvroFormat;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;

/** Offers {@code type: kafka} to the {@code cdc} command. */
public final class KafkaSinkProvider implements SinkProvider {
    private enum Format {
        AVRO,
        DEBEZIUM_JSON,
        DEBEZIUM_AVRO,
        OUTBOX
    }

    @Override
    public String type() {
        return "kafka";
    }

    @Override
    public ChangeSink create(Settings settings) {
        KafkaSink.Builder sink = KafkaSink.builder("");
        settings.properties("properties").forEach(sink::property);
        switch (settings.choice("format", Format.class).orElse(Format.AVRO)) {
            case AVRO -> sink.avro(AvroFormat.read(settings));
            case DEBEZIUM_JSON ->
                sink.debezium(debezium(
                        settings.choice("schemas", DebeziumFormat.Schemas.class)
                                .map(DebeziumFormat.json()::schemas)
                                .orElse(DebeziumFormat.json()),
                        settings));
            case DEBEZIUM_AVRO -> sink.debezium(debezium(DebeziumFormat.avro(), settings));
            case OUTBOX -> sink.outbox(outbox(settings));
        }
        settings.optionalText("schemaRegistry").ifPresent(sink::schemaRegistry);
        settings.optionalText("topic").ifPresent(sink::topic);
        settings.optionalText("topicPrefix").ifPresent(sink::topicPrefix);
        settings.count("partitions").ifPresent(count -> sink.partitions((int) Math.min(count, Integer.MAX_VALUE)));
        settings.flag("tombstones").ifPresent(wanted -> {
            if (wanted) {
                sink.tombstones();
            } else {
                sink.withoutTombstones();
            }
        });
        return sink.build();
    }

    private static DebeziumFormat debezium(DebeziumFormat plain, Settings settings) {
        DebeziumFormat format =
                settings.optionalText("replacesConnector").map(plain::replacing).orElse(plain);
        return settings.choice("decimals", DebeziumFormat.Decimals.class)
                .map(format::decimals)
                .orElse(format);
    }

    private static Outbox outbox(Settings settings) {
        Outbox outbox = Outbox.of();
        settings.optionalText("topicColumn").ifPresent(outbox::topicColumn);
        settings.optionalText("keyColumn").ifPresent(outbox::keyColumn);
        settings.optionalText("payloadColumn").ifPresent(outbox::payloadColumn);
        settings.properties("headerColumns").forEach(outbox::header);
        settings.optionalText("eventTopicPrefix").ifPresent(outbox::topicPrefix);
        settings.texts("eventTopics").forEach(outbox::topics);
        return outbox;
    }
}
