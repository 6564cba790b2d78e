package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.spi.ChangeSink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CallbackTest {
    private static final TableSchema IDS =
            TableSchema.builder("a.b").column("id", ValueKind.INT32).key("id").build();

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create();

    @Test
    void aFailureOnTheFirstChangeAfterTheLoggersRestartRepeatsNoEarlierOne() {
        cdc.source().createTable(IDS).insert("a.b", 1);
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

    @ParameterizedTest(name = "keeps state: {0}")
    @ValueSource(booleans = {true, false})
    void inDirectModeALoadedRowThatIsDeletedBeforeItsChunkComesAgainDoesNotStay(boolean keepsState) {
        cdc.source().createTable(IDS);
        IntStream.range(0, 9).forEach(id -> cdc.source().insert("a.b", id));
        cdc.source().lagChunks(available -> available);
        Set<Object> copy = ConcurrentHashMap.newKeySet();
        AtomicBoolean failed = new AtomicBoolean();
        Publisher.Builder instance = Publisher.builder(
                        DirectSource.of(cdc.directory(), cdc.source(), "a.b").chunkRows(2))
                .commitEvery(1)
                .sink(new ChangeSink.Callback() {
                    @Override
                    public boolean keepsState() {
                        return keepsState;
                    }

                    @Override
                    public void write(Change change) {
                        switch (change.operation()) {
                            case TRUNCATE -> copy.clear();
                            case DELETE -> copy.remove(change.oldKey().value("id"));
                            default -> copy.add(change.key().value("id"));
                        }
                        if (copy.contains(5) && !failed.getAndSet(true)) {
                            throw new IllegalStateException();
                        }
                    }
                });
        assertThatThrownBy(instance::runBatch).isInstanceOf(ChangeRefusedException.class);
        cdc.source().delete("a.b", 5);
        instance.runBatch();

        assertThat(copy).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 6, 7, 8);
    }
}
