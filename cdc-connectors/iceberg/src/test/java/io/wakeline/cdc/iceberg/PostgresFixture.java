package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A real PostgreSQL as the source, and the sink's own comparison as the judge. */
abstract class PostgresFixture {
    static final Duration PATIENCE = Duration.ofMinutes(1);

    @TempDir
    Path folder;

    @AutoClose
    TestDatabase db = TestServer.shared().newDatabase();

    @AutoClose
    TestLake lake;

    CaptureRegistration registration = CaptureRegistration.of("*.*");
    Consumer<IcebergSink.Builder> settings = sink -> {};
    Consumer<Publisher.Builder> instance = publisher -> {};

    @BeforeEach
    void createLake() {
        lake = TestLake.in(folder);
    }

    Pipeline.Builder pipeline() {
        IcebergSink.Builder sink = lake.sink();
        settings.accept(sink);
        return Pipeline.builder(folder.resolve("log"))
                .source(db.source().build())
                .register(registration)
                .publish("lake", sink.build(), instance);
    }

    void publish() {
        try (Pipeline pipeline = pipeline().start()) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
    }

    /** Runs each script in turn, and compares after each. */
    void follow(String... scripts) {
        try (Pipeline pipeline = pipeline().start()) {
            pipeline.awaitCaughtUp(PATIENCE);
            for (String script : scripts) {
                db.run(script);
                pipeline.awaitCaughtUp(PATIENCE);
                Comparison result = compare();
                assertThat(result.isEqual()).as("%s after %s", result, script).isTrue();
            }
        }
    }

    Comparison compare() {
        return Comparison.builder(
                        folder.resolve("log"),
                        db.source().build(),
                        "lake",
                        new CopyEngine(lake.sink().build()))
                .instance(instance)
                .run();
    }

    void assertLines(String table, String query) {
        assertThat(lake.lines(table)).containsExactlyInAnyOrderElementsOf(db.values(query));
    }
}
