import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.*;
import io.wakeline.cdc.avro.*;
import io.wakeline.cdc.extract.*;
import io.wakeline.cdc.files.FileSinks;
import io.wakeline.cdc.jdbc.*;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.kafka.*;
import io.wakeline.cdc.logger.*;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.*;
import io.wakeline.cdc.spi.file.*;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testkit.*;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.*;
import java.util.*;

/** Compiles the names in the manual's prose and tables that 0.1.0's file of this name lacks. */
class Names {
    record Order(long id, Sent<String> body, Optional<String> note, Cell total) {}

    static final List<Class<?>> TYPES = List.of(
            ChangeRefusedException.class, GapException.class, HistoryDeletedException.class, LogDamageException.class,
            RetryableException.class, RowMismatchException.class, WakelineException.class, SpecialValue.class,
            CheckpointStore.class, ChunkReader.class, SourceSession.class, RowStore.class, Dialect.class,
            DurableFiles.class, FileFormat.class, FileSinkBuilder.class, SourceContract.class, SourceProvider.class);

    static void changes(Change change, TableNotice notice, RowEvent<Order> event) {
        change.before().cell("body").isPresent();
        change.after().cell("tags").elements();
        change.key().value("id");
        change.row().as(Order.class, new ObjectMapper());
        change.oldKey();
        change.source().position();
        change.committedAt();
        change.stale();
        change.schema().backfill();
        notice.backfill();
        notice.bounds().contains(change.row());
        event.before().body().isPresent();
        event.row().body().orElse("old");
        boolean inserted = event.change().operation() == Operation.INSERT;
    }

    static void reading(ChangeLog log, DirectSource direct, Instant midnight) {
        Extraction changes = Extraction.builder(log).name("a").include("a.b").exclude("a.c").key("id", 100).from(midnight)
                .endAfterIdle(Duration.ZERO).onNotice(notice -> {}).acceptPartitionLoads().acceptCascades()
                .map(ExtractionMap.of("a.b").columns("a").rename("a", "b").length("note", 200).withChangeIndicators("a"))
                .continuous();
        changes.transactions();
        changes.stream();
        changes.commit();
        Extraction.builder(direct).name("a").continuous();
        ChangeReader reader = ChangeReader.builder(log).name("mine").open();
        Optional<LogEntry> next = reader.poll(Duration.ZERO);
        reader.timeReached();
        reader.wake();
    }

    static void pipelines(Path directory, ChangeSource source, ChangeSink sink, RowStoreProvider rows) {
        Pipeline.Builder builder = Pipeline.builder(directory).register("public.*").exclude("public.schema_migrations")
                .register(CaptureRegistration.of("a.b").wholeRows().withMask("a", Mask.constant("withheld")))
                .waitForLock()
                .logger(logger -> logger.chunkRows(1000).loadRate(20_000).rowStore(rows))
                .publish("a", sink, instance -> instance.deadLetters((change, error) -> {}).flushLatency(Duration.ZERO));
        builder.check();
        Pipeline pipeline = builder.start();
        pipeline.stop("a");
        pipeline.skip("a");
        pipeline.restart("a");
        pipeline.status();
        pipeline.logger().orElseThrow().status().loads();
        pipeline.await();
        InstanceControl.of(pipeline.log(), "a").skip();
        Publisher.builder(pipeline.log()).name("lake").reload("public.orders");
        LoggerControl.of(directory).reload("public.orders");
        LoggerControl.of(directory).cancelLoad("public.orders");
        LoggerControl.of(directory).purge();

        DirectSource named = DirectSource.named("shop", source, "public.*").chunkRows(1000).loadRate(20_000);
        named.status("a");
        Publisher.Builder instance = Publisher.builder(named).name("a").sink(sink);
        instance.reload("*.*");
        instance.cancelLoad("a.b");
        instance.skip();
        instance.drop();
    }

    static void figures(Snapshot.Log log) {
        log.rowStoreBytes();
    }

    static void connectors(Path directory, JdbcSink sink) {
        ChangeSource source = PostgresSource.builder("").password("a").passwordFrom(() -> "a").messages("audit").build();
        Handlers.builder().batchSize(500).commitEvery(1000).json(new ObjectMapper());
        FileSinks.copybook(directory, Charset.forName("IBM1140")).readableBy(Readers.GROUP);
        KafkaSink.builder("").debezium(DebeziumFormat.json().replacing("shop"));
        Outbox.of("public.outbox").header("a", "b").message(change -> OutboxMessage.of("topic", "key", "payload"));
        Comparison.builder(directory, source, "new", sink).logger(logger -> {}).instance(instance -> {}).run();
        Cutover cutover = Cutover.builder(directory, source, "new", sink).logger(logger -> {}).instance(instance -> {}).run();
        cutover.isReady();
        cutover.comparison();
        cutover.problems();
        cutover.lacking();
    }

    static void testing(EmbeddedLogger cdc, RecordingSink recorded) {
        EmbeddedLogger.create(source -> source.replicaIdentityFull("a.b"), logger -> {});
        cdc.source().update("a.b", 1, TestTransaction.UNSENT);
        cdc.log();
        assertThat(recorded).receivesExactly("a").receivesOneThat(change -> true).receives(1);
    }

    static class OwnSink implements ChangeSink {
        @Override
        public Optional<Checkpoint> open(SinkContext context) {
            context.key();
            return Optional.empty();
        }

        @Override
        public void write(Change change) {}

        @Override
        public boolean keepsState() {
            return true;
        }

        @Override
        public boolean replaces(TableNotice notice) {
            return true;
        }

        @Override
        public boolean handlesCascades() {
            return true;
        }
    }

    static class OwnProvider implements SinkProvider {
        @Override
        public String type() {
            return "own";
        }

        @Override
        public ChangeSink create(Settings settings) {
            return new OwnSink();
        }
    }

    static class OwnSourceTest extends SqlSourceContract {
        @Override
        protected ChangeSource newSource() {
            return null;
        }

        @Override
        protected Connection connect() {
            return null;
        }

        @Override
        protected String schema() {
            return "public";
        }
    }
}
