package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.kafka.testing.TestBroker;
import java.io.IOException;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class KafkaFailureIT extends CommandFixture {
    @Test
    void theErrorOfAStoppedInstanceIsPrintedLast() throws IOException {
        db.run("create table t (id int primary key, body text); insert into t values (1, repeat('x', 2000000))");
        // With no directory, the sink is opened once more after the failure, to record it.
        configureNamed(
                "",
                "instances: {k: {sink: {type: kafka, topicPrefix: " + UUID.randomUUID()
                        + ", properties: {bootstrap.servers: '"
                        + TestBroker.shared().address() + "'}}}}");

        var failed = cdc("run", "--until-caught-up");

        assertThat(failed.status()).isOne();
        assertThat(failed.error())
                .doesNotContain("[Consumer clientId")
                .containsPattern("\nKafka refused the change to public.t .*\n.*cdc skip .*\n\\z");
    }
}
