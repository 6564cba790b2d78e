package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static io.wakeline.cdc.logger.testing.QueueSource.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.Retention;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class InstanceTest extends LogFixture {
    private final List<String> seen = new ArrayList<>();

    private Publisher.Builder instance() {
        return Publisher.builder(log)
                .sink(change ->
                        seen.add(change.operation() + " " + change.table().name() + change.after()));
    }

    @Test
    void filtersTransformsAndTakesItsListsFromAPowerExchangeFile() throws IOException {
        source.insert(ORDERS, 1, 2);
        source.insert(NOTES, 3);
        catchUp();
        Path config = Files.createDirectories(log.instanceDirectory("instanceA").resolve("config"));
        Files.writeString(
                config.resolve("cdcPublisherPowerExchange.cfg"),
                "\ufeffextract.captureConsumerIncludeNameList = d8inst.*, public.notes \r\n\r\nExtract.captureConsumerExcludeNameList=*notes\r\n");

        instance()
                .map(ExtractionMap.of("public.orders").named("d8inst.ord_ORDERS"))
                .filter(change -> change.row().cell("id").asLong() > 1)
                .transform(change -> change.withRows(row -> row.with("text", "masked")))
                .runBatch();

        assertThat(seen).containsExactly("insert orders{id=2, text=masked}");
        assertThat(log.instanceDirectory("instanceA").resolve("run.log"))
                .content()
                .contains("Delivering after the start", "Stopped");
    }

    @Test
    void aResetGoesThroughTheSink() {
        PublisherTest.Store store = new PublisherTest.Store();
        source.insert(ORDERS, 1);
        source.insert(ORDERS, 2);
        catchUp();
        instance().sink(store).runBatch();

        instance().sink(store).after(log.state().orElseThrow().endOf(2)).reset();
        instance().sink(store).runBatch();
        source.insert(ORDERS, 3);
        catchUp();
        instance().sink(store).fromEnd().reset();
        instance().sink(store).runBatch();

        assertThat(store.ids()).containsExactly(1, 2, 2);
    }

    @Test
    void stopsAtTheTransactionAtFaultWithAllBeforeItCommitted() {
        PublisherTest.Store store = new PublisherTest.Store() {
            @Override
            public void write(Change change) {
                if (change.row().cell("id").asLong() == 4) {
                    throw new WakelineException("Cannot hold it");
                }
                super.write(change);
            }
        };
        source.insert(ORDERS, 1, 2);
        source.insert(ORDERS, 3, 4);
        catchUp();

        assertThatThrownBy(instance().sink(store).flushLatency(Duration.ofHours(1))::runBatch)
                .hasMessage("Cannot hold it");
        assertThat(store.ids()).containsExactly(1, 2);
    }

    @Test
    void aWidenedInstanceHasItsNewTableLoadedAndSkipsItUntilThen() {
        source.insert(NOTES, 1);
        catchUp();
        instance().include("public.orders").runBatch();
        source.insert(NOTES, 2);
        source.insert(ORDERS, 3);
        catchUp();

        assertThat(catchThrowable(() -> {
                    closeLogger();
                    instance().runBatch();
                }))
                .hasMessageContaining("lacks rows of public.notes");
        catchUp();
        source.insert(NOTES, 4);
        catchUp();
        instance().runBatch();

        assertThat(seen)
                .containsExactly(
                        "insert orders{id=3, text=row 3}", "truncate notes{}", "insert notes{id=4, text=row 4}");
    }

    @Test
    void aNewInstanceAfterRetentionHasItsTablesLoadedUnlessItIsToldWhereToStart() {
        Path other = directory.resolve("other");
        Supplier<Pipeline.Builder> pipeline =
                () -> Pipeline.builder(other).source(source).register("public.orders");
        try (Pipeline first = pipeline.get()
                .logger(logger -> logger.retention(Retention.byAge(Duration.ZERO)))
                .start()) {
            first.awaitCaughtUp(PATIENCE);
            LoggerControl.of(other).switchFiles();
            await().until(() ->
                    first.log().state().orElseThrow().groups().get(0).deletedThrough() > 0);
            source.insert(ORDERS, 1);
            first.awaitCaughtUp(PATIENCE);
        }
        log = ChangeLog.open(other);

        instance().name("told").fromOldest().runBatch();
        try (Pipeline second = pipeline.get()
                .publish("new", change -> seen.add("new " + change.operation()))
                .start()) {
            second.awaitCaughtUp(PATIENCE);
        }

        assertThat(seen).containsExactly("insert orders{id=1, text=row 1}", "new truncate");
    }
}
