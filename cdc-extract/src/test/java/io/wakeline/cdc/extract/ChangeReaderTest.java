package io.wakeline.cdc.extract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.logger.testing.QueueSource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChangeReaderTest extends LogFixture {
    private static List<LogEntry> drain(ChangeReader reader) {
        return Stream.generate(() -> reader.poll(Duration.ZERO))
                .takeWhile(Optional::isPresent)
                .map(Optional::orElseThrow)
                .toList();
    }

    private static Object idOf(LogEntry entry) {
        return ((Change) entry).row().value("id");
    }

    @Test
    void itGivesNoticesAndChangesAndCommitsAnyPositionThatItHasPassed() {
        catchUp();
        source.insert(QueueSource.ORDERS, 1, 2, 3);
        source.insert(QueueSource.ORDERS, 4);
        catchUp();
        ChangeReader.Builder builder = ChangeReader.builder(log).name("mine").include("public.orders");
        Position last;
        try (ChangeReader reader = builder.open()) {
            List<LogEntry> entries = drain(reader);
            assertThat(entries)
                    .map(entry -> entry instanceof TableNotice notice ? notice.kind() : idOf(entry))
                    .containsExactly(TableNotice.Kind.LOADING, TableNotice.Kind.LOADED, 1, 2, 3, 4);
            reader.commit(entries.get(3).position());
            reader.commit(entries.get(0).position());
            last = entries.get(5).position();
        }
        try (ChangeReader reader = builder.open()) {
            assertThat(reader.poll(Duration.ZERO).map(ChangeReaderTest::idOf)).contains(3);
            assertThat(reader.inTransaction()).isFalse();
            assertThatThrownBy(() -> reader.commit(last)).hasMessageContaining("has not read up to");
        }
    }

    @Test
    void aPollWaitsForAChangeOrForItsWakeUp() {
        catchUp();
        try (ChangeReader reader = ChangeReader.builder(log).fromEnd().open()) {
            assertThat(reader.poll(Duration.ofMillis(1))).isEmpty();
            CompletableFuture<Optional<LogEntry>> waiting =
                    CompletableFuture.supplyAsync(() -> reader.poll(Duration.ofDays(1)));
            reader.wake();
            assertThat(waiting.join()).isEmpty();
            source.insert(QueueSource.ORDERS, 1);
            assertThat(reader.poll(Duration.ofDays(1)).map(ChangeReaderTest::idOf))
                    .contains(1);
            assertThatThrownBy(() -> reader.commit(reader.position().orElseThrow()))
                    .hasMessageContaining("name(...)");
        }
    }

    @Test
    void inDirectModeAnEarlierPositionCommitsWholeTransactions() {
        ChangeReader.Builder builder = ChangeReader.builder(DirectSource.of(directory, source, "public.orders"))
                .name("mine");
        try (ChangeReader reader = builder.open()) {
            source.insert(QueueSource.ORDERS, 1);
            source.insert(QueueSource.ORDERS, 2, 3);
            source.insert(QueueSource.ORDERS, 4);
            reader.commit(changes(reader, 4).get(1).position());
        }
        try (ChangeReader reader = builder.open()) {
            assertThat(changes(reader, 3)).map(ChangeReaderTest::idOf).containsExactly(2, 3, 4);
        }
    }

    private static List<LogEntry> changes(ChangeReader reader, int count) {
        return Stream.generate(() -> reader.poll(Duration.ofMinutes(1)).orElseThrow())
                .filter(Change.class::isInstance)
                .limit(count)
                .toList();
    }
}
