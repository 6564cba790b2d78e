package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import io.wakeline.cdc.testkit.TestTransaction;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A test source with two small tables, and a lake whose catalog can be made to fail. */
abstract class LakeFixture {
    static final String ORDERS = "shop.orders";
    static final String LINES = "shop.lines";

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.likePostgres();

    @TempDir
    Path folder;

    @AutoClose
    TestLake lake;

    Consumer<IcebergSink.Builder> settings = sink -> {};

    @BeforeEach
    void createTables() {
        lake = TestLake.in(folder);
        for (String table : List.of(ORDERS, LINES)) {
            cdc.source()
                    .createTable(TableSchema.builder(table)
                            .column("id", ValueKind.INT32)
                            .column("note", ValueKind.TEXT)
                            .key("id")
                            .build());
            TestTransaction rows = cdc.source().begin();
            IntStream.rangeClosed(1, 50).forEach(id -> rows.insert(table, id, "first"));
            rows.commit();
        }
    }

    IcebergSink sink() {
        IcebergSink.Builder sink = IcebergSink.builder(HookedCatalog.propertiesFor(lake));
        settings.accept(sink);
        return sink.build();
    }

    Publisher.Builder instance() {
        return Publisher.builder(cdc.log()).name("lake").sink(sink());
    }

    void publish() {
        try (Publisher publisher = instance().start()) {
            catchUp(publisher);
        }
    }

    void catchUp(Publisher publisher) {
        Publisher.awaitCaughtUp(List.of(publisher), cdc.logger()::awaitCaughtUp, Duration.ofMinutes(1));
    }

    /** One transaction with an insert, an update and a delete in each table. Each number can be used once. */
    void change(int number) {
        TestTransaction transaction = cdc.source().begin();
        for (String table : List.of(ORDERS, LINES)) {
            transaction
                    .insert(table, 100 + number, "new")
                    .update(table, number, "changed")
                    .delete(table, 51 - number);
        }
        transaction.commit();
    }

    void assertEqual() {
        for (String table : List.of(ORDERS, LINES)) {
            assertThat(lake.lines(table))
                    .as(table)
                    .isEqualTo(TestLake.lines(
                            cdc.source().rows(table).stream().map(Row::toMap).toList()));
        }
    }

    SinkContext context() {
        return new SinkContext(cdc.log().state().orElseThrow().id(), "lake", folder.resolve("instance"));
    }
}
