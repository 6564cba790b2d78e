import io.wakeline.cdc.*;
import io.wakeline.cdc.avro.*;
import io.wakeline.cdc.extract.*;
import io.wakeline.cdc.files.FileSinks;
import io.wakeline.cdc.jdbc.*;
import io.wakeline.cdc.kafka.*;
import io.wakeline.cdc.logger.*;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.remote.*;
import io.wakeline.cdc.spi.*;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.nio.file.*;
import java.time.*;
import java.util.Map;

/** Calls what the manual names in its prose and tables. */
public class Names {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    public static void main(String[] args) throws Exception {
        Path directory = Path.of("names");
        ChangeSource source = PostgresSource.builder(args[0]).user("cdc").timeout(MINUTE).build();
        JdbcSink replica = JdbcSink.builder(args[1]).user("cdc").mapSchema("public", "copy").mapTable("public.orders", "copy.sales").replaceExistingRows().build();
        try (Pipeline pipeline = Pipeline.builder(directory)
                .source(source)
                .register("public.*")
                .groups(GroupDefinitions.builder().group("sales").registration("orders").build())
                .logger(logger -> logger.retention(Retention.byAge(MINUTE).withMaxSize(1L << 30).withReserve(0)))
                .monitor(monitor -> monitor.onAlarm(System.err::println).onClear(System.err::println))
                .publish("replica", replica, instance -> instance.include("public.orders").map(ExtractionMap.of("public.orders").without("status")))
                .publish("lines", FileSinks.jsonLines(Path.of("lines")).rollSize(1000).rollInterval(MINUTE).build(),
                        instance -> instance.exclude("*.customers").filter(change -> !change.stale()).transform(change -> change).commitEvery(1))
                .start()) {
            pipeline.awaitCaughtUp(MINUTE);
            pipeline.monitor().snapshot().alarms().forEach(System.err::println);
            System.out.println("equal " + Comparison.run(directory, source, "replica", replica).isEqual());
        }
        LoggerControl.of(directory).suspend("public.customers");
        System.out.println("sound " + Verification.of(directory).isSound());

        String token = "a-token-of-some-length";
        try (Listener listener = Listener.builder(ChangeLog.open(directory)).token(token).port(0).start()) {
            ChangeLog remote = RemoteLog.builder("http://127.0.0.1:" + listener.port()).token(token).directory(Path.of("far")).build();
            Path journal = Files.createDirectory(Path.of("journal"));
            Publisher.builder(remote).name("far").include("public.orders").sink(new JournalSink(journal)).runBatch();
            try (var files = Files.list(journal)) {
                System.out.println("journal " + Files.readAllLines(files.findFirst().orElseThrow()).size());
            }
        }
        DirectSource direct = DirectSource.of(directory, source, "public.*");
        Publisher.builder(direct).name("direct").sink(FileSinks.xml(Path.of("xml")).build()).runBatch();
        System.out.println("dropped " + (direct.drop("direct") && ChangeLogger.drop(directory, source)));

        PriceCacheTest test = new PriceCacheTest();
        test.cdc.beforeEach(null);
        test.aChangedPriceLeavesTheCache();
        test.cdc.afterEach(null);
    }

    static void onlyCompiled(ChangeLog log, Position position, EmbeddedLogger cdc) {
        KafkaSink.builder("host:9092").avro(AvroFormat.of(AvroLayout.NESTED).inWrapper().inJson()).topicPrefix("p.").partitions(3).tombstones().schemaRegistry("https://host").property("a", "b").debeziumJson();
        KafkaDecoder.fromKafka(Map.of());
        KafkaDecoder.fromRegistry("https://host");
        AvroDecoder.of("", AvroEncoding.BINARY);
        AvroEncoder.flat();
        FileSinks.delimited(Path.of("out"));
        PostgresSource.builder("").publication("name").failoverSlot();
        Retention.untilConsumed();
        Monitor.builder(Path.of("data")).snapshot();
        Extraction.builder(log).fromOldest().fromEnd().after(position).from(Instant.now()).endAfter(MINUTE).endOnChangeTo("a.b")
                .map(ExtractionMap.ofRegistration("emp").asText("a").withBeforeImages().withCaptureColumns().imageType(ExtractionMap.ImageType.BA));
        cdc.restart();
    }
}
