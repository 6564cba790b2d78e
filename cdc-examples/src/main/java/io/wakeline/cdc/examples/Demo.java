package io.wakeline.cdc.examples;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Transaction;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;

/** Starts a PostgreSQL, runs a shop's transactions, and shows them arriving in four ways. It leaves nothing behind. */
public final class Demo {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private Demo() {}

    public static void main(String[] args) throws IOException, SQLException {
        Path directory = Files.createTempDirectory("wakeline-demo");
        try (Shop shop = new Shop(directory)) {
            shop.run(Shop.SCHEMA);
            shop.run("create database replica");
            System.out.println("A shop in an embedded PostgreSQL has two customers and one order.");
            try (Pipeline pipeline = Pipeline.builder(directory.resolve("data"))
                    .source(PostgresSource.builder(shop.url("postgres")).build())
                    .register("public.*")
                    .publish(
                            "lake",
                            AvroFileSink.builder(directory.resolve("out")).build())
                    .publish("replica", JdbcSink.builder(shop.url("replica")).build())
                    .start()) {
                pipeline.awaitCaughtUp(PATIENCE);
                follow(shop, pipeline.log());
                replay(pipeline.log());
                pipeline.awaitCaughtUp(PATIENCE);
                showFiles(directory.resolve("out"));
                System.out.println("\n4. A second database has been kept equal, and follows a new column too.");
                shop.run("alter table orders add currency text default 'EUR'");
                pipeline.awaitCaughtUp(PATIENCE);
                System.out.println(
                        "     shop     " + shop.orders("postgres") + "\n     replica  " + shop.orders("replica"));
            }
        } finally {
            DurableFiles.deleteTree(directory);
        }
    }

    private static void follow(Shop shop, ChangeLog log) throws SQLException {
        System.out.println("\n1. A continuous extraction gets each transaction as it commits.");
        System.out.println("   The rows that were already there");
        // A load takes any number of transactions, so read all of it before following the log's end.
        try (Extraction loaded = Extraction.builder(log).batch()) {
            loaded.forEach(Demo::show);
        }
        try (Extraction changes =
                Extraction.builder(log).fromEnd().endAfter(PATIENCE).continuous()) {
            Iterator<Transaction> transactions = changes.transactions().iterator();
            shop.run(
                    "insert into customers values (3, 'Bike Shed', null); insert into orders values (101, 3, 'new', 99.90)");
            show("A new customer orders", transactions.next());
            shop.run("begin; delete from orders; rollback");
            shop.run("update orders set status = 'paid' where id = 101");
            show("A mistaken delete is rolled back and never shows; the order is paid", transactions.next());
            shop.run("delete from orders where id = 100");
            show("An old order is removed", transactions.next());
        }
    }

    private static void show(String what, Transaction transaction) {
        System.out.println("   " + what + " (transaction " + transaction.number() + ")");
        for (Change change : transaction) {
            show(change);
        }
    }

    private static void show(Change change) {
        System.out.printf("     %-6s %-16s %s%n", change.operation(), change.table(), change.row());
    }

    private static void replay(ChangeLog log) {
        System.out.println("\n2. A batch replays the orders from the log, through a map with a before image.");
        ExtractionMap map =
                ExtractionMap.of("public.orders").columns("id", "status").withBeforeImages("status");
        try (Extraction changes = Extraction.builder(log).map(map).batch()) {
            changes.forEach(change -> System.out.printf("     %-6s %s%n", change.operation(), change.row()));
        }
    }

    private static void showFiles(Path out) throws IOException {
        System.out.println("\n3. The Avro files hold each change once, as Avro's own reader confirms.");
        Map<String, List<String>> events = new TreeMap<>();
        for (Path file : filesIn(out)) {
            if (file.toString().endsWith(".avro")) {
                try (DataFileStream<GenericRecord> records =
                        new DataFileStream<>(Files.newInputStream(file), new GenericDatumReader<>())) {
                    records.forEach(record -> events.computeIfAbsent(
                                    record.get("INFA_TABLE_NAME").toString(), table -> new ArrayList<>())
                            .add(record.get("INFA_OP_TYPE") + " " + record.get("id")));
                }
            }
        }
        events.forEach((table, list) -> System.out.printf("     %-16s %s%n", table, String.join(", ", list)));
    }

    private static List<Path> filesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.sorted().toList();
        }
    }
}
