package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Publisher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CallbackTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create();

    @Test
    void aFailureOnTheFirstChangeAfterTheLoggersRestartRepeatsNoEarlierOne() {
        cdc.source()
                .createTable(TableSchema.builder("a.b")
                        .column("id", ValueKind.INT32)
                        .key("id")
                        .build())
                .insert("a.b", 1);
        cdc.awaitCaughtUp();
        cdc.restart();
        cdc.source().insert("a.b", 2);
        cdc.awaitCaughtUp();
        List<Object> seen = new ArrayList<>();
        Publisher.Builder instance = Publisher.builder(cdc.log())
                .flushLatency(Duration.ofHours(1))
                .sink(change -> {
                    seen.add(change.key().value("id"));
                    if (seen.size() == 2) {
                        throw new IllegalStateException();
                    }
                });
        assertThatThrownBy(instance::runBatch).isInstanceOf(ChangeRefusedException.class);
        instance.runBatch();

        assertThat(seen).containsExactly(1, 2, 2);
    }
}
