package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.testkit.SinkContract;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

class KafkaContractTest extends SinkContract {
    private final TestBroker broker = TestBroker.shared();
    private final String prefix = UUID.randomUUID() + ".";

    @Override
    protected ChangeSink newSink() {
        return KafkaSink.builder(broker.address()).topicPrefix(prefix).build();
    }

    /** The delete that retires a changed key is the sink's own addition, at an even step. */
    @Override
    protected List<String> read(String column) {
        KafkaDecoder decoder = KafkaDecoder.fromKafka(Map.of("bootstrap.servers", broker.address()));
        return broker.records(prefix).stream()
                .map(record -> decoder.decode(record).orElseThrow())
                .filter(message -> !message.get("INFA_OP_TYPE").toString().equals("TRUNCATE_EVENT")
                        && Position.parse(message.get("INFA_SEQUENCE").toString())
                                                .step()
                                        % 2
                                == 1)
                .map(message -> message.hasField(column) ? Objects.toString(message.get(column), null) : null)
                .toList();
    }
}
