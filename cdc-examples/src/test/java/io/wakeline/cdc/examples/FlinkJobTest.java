package io.wakeline.cdc.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class FlinkJobTest {
    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(
            source -> source.likePostgres()
                    .createTable(TableSchema.builder("public.t")
                            .column("id", ValueKind.INT32)
                            .column("v", ValueKind.TEXT)
                            .key("id")
                            .build()),
            logger -> logger.register(CaptureRegistration.of("public.t").wholeRows()));

    @Test
    void theManualsJobGetsWholeRows() throws Exception {
        cdc.awaitCaughtUp();
        cdc.source().begin().insert("public.t", 1, "a").truncate("public.t").commit();
        assertThat(FlinkJob.changes(StreamExecutionEnvironment.createLocalEnvironment(1), cdc.directory())
                        .executeAndCollect(2))
                .containsExactly("insert {id=1, v=a}", "delete {id=1, v=a}");
    }
}
