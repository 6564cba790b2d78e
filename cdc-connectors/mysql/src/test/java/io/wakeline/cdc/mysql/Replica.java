package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A pipeline from a MariaDB database into another database. */
final class Replica {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    enum Target {
        POSTGRESQL,
        MARIADB,
        SQLITE
    }

    final Maria source;
    final Path directory;
    final String url;
    List<CaptureRegistration> registrations;
    List<String> inactive = List.of();
    Consumer<ChangeLogger.Builder> logger = builder -> {};
    Consumer<Publisher.Builder> instance = builder -> {};

    Replica(Maria source, Target target, Path directory) {
        this(
                source,
                switch (target) {
                    case POSTGRESQL -> TestServer.shared().newDatabase().url() + "?user=postgres";
                    case MARIADB -> new Maria().url();
                    case SQLITE -> "jdbc:sqlite:" + directory.resolve("replica.db");
                },
                directory);
    }

    Replica(Maria source, String url, Path directory) {
        this.source = source;
        this.url = url;
        this.directory = directory.resolve("log");
        this.registrations = List.of(CaptureRegistration.of(source.name() + ".*"));
    }

    static JdbcSink sink(String url, String database) {
        return JdbcSink.builder(url).mapSchema(database, database + "_copy").build();
    }

    JdbcSink sink() {
        return sink(url, source.name());
    }

    Pipeline start() {
        Pipeline.Builder pipeline = Pipeline.builder(directory)
                .source(source.source().build())
                .logger(logger)
                .publish("replica", sink(), instance);
        registrations.forEach(pipeline::register);
        return pipeline.start();
    }

    /** Runs the scripts with the pipeline stopped, and then requires an equal replica. */
    Replica after(String... scripts) {
        source.run(scripts);
        try (Pipeline pipeline = start()) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
        Comparison found = Comparison.run(directory, source.source().build(), "replica", sink());
        assertThat(found.differences()).as("after %s", List.of(scripts)).isEmpty();
        assertThat(found.notCompared().keySet()).map(TableName::name).isEqualTo(inactive);
        return this;
    }

    List<String> rows(String table, String columns) {
        return Queries.rows(
                url,
                "select " + columns + " from " + (url.contains("sqlite") ? "" : source.name() + "_copy.") + table
                        + " order by 1");
    }

    /** The tables that were loaded again. */
    List<String> reloads() {
        Set<TableName> loaded = new HashSet<>();
        List<String> reloads = new ArrayList<>();
        try (Extraction all = Extraction.builder(ChangeLog.open(directory))
                .acceptCascades()
                .onNotice(notice -> {
                    if (notice.kind() == TableNotice.Kind.LOADING && !loaded.add(notice.table())) {
                        reloads.add(notice.table().name());
                    }
                })
                .batch()) {
            all.forEach(change -> {});
        }
        return reloads;
    }
}
