package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.ObjectArrays;
import io.wakeline.cdc.benchmarks.Job.Contender;
import io.wakeline.cdc.benchmarks.Job.Task;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.io.CloseableIterable;

/** The Iceberg sink, with a SQLite catalog and a local folder. Each lake is compared with its source afterwards. */
record Lakes(Bench bench, Report report) {
    static final String LIBRARIES =
            "iceberg-(api|core|common|bundled|parquet|data)|parquet|hadoop|/avro/|Roaring|caffeine|aircompressor|woodstox|stax2|commons-|failsafe|jts";

    private static final String TITLE = "Wakeline into Iceberg";

    static TestLake of(Job job, Path folder) {
        return TestLake.in(folder.resolve(job.name() + "-lake"));
    }

    void againstPeers() throws Exception {
        Workload backlog = Workload.orders(1);
        TestDatabase source = bench.newSource(backlog);
        List<Job> ours = started(source, backlog, bench.runs());
        List<Job> counting = bench.prepare(source, backlog, Task.DRAIN, bench.runs(), Contender.DEBEZIUM);
        List<ConnectRun> connect = IntStream.range(0, bench.runs())
                .mapToObj(run -> new ConnectRun(source, bench.folder(), "connect" + run))
                .toList();
        backlog.write(source);
        Map<String, Figures> rows = new LinkedHashMap<>(Map.of(TITLE, checked(ours)));
        rows.put("Debezium, counting", bench.median(counting, Programs.JAVA));
        List<Figures> runs = new ArrayList<>();
        for (ConnectRun run : connect) {
            runs.add(run.run(backlog.changes()));
        }
        rows.put("Debezium, Kafka and Iceberg's Connect sink", Figures.median(runs));
        report.table(backlog.title(), rows, Measures.COSTS);

        Workload load = Workload.existingRows();
        TestDatabase filled = bench.newSource(load);
        load.write(filled);
        report.pair(
                load.title(),
                TITLE,
                checked(bench.prepare(filled, load, Task.LOAD, bench.runs(), Contender.WAKELINE)),
                "Debezium, counting",
                bench.median(bench.prepare(filled, load, Task.LOAD, bench.runs(), Contender.DEBEZIUM), Programs.JAVA),
                Measures.COSTS);
    }

    /** One run each, in a heap of 256 MB. */
    void shapes() throws IOException {
        Map<String, Figures> rows = new LinkedHashMap<>();
        Workload scattered = new Workload(
                "1,000,000 scattered updates of 10,000,000 rows",
                Workload.resource("orders-table.sql") + "; alter table orders replica identity default; "
                        + Workload.insertion(10_000_000),
                List.of(
                        "set synchronous_commit = off",
                        "do $$ begin for t in 0..9999 loop update orders set amount = amount + 1 where id = any(array(select 1 + (t * 100 + n)::bigint * 7368787 % 10000000"
                                + " from generate_series(1, 100) n)); commit; end loop; end $$"),
                Job.UNCOUNTED);
        for (Workload workload : List.of(
                Workload.schema("bank"),
                Workload.schema("queue"),
                Workload.schema("documents"),
                Workload.schema("many-tables"),
                scattered)) {
            try (TestDatabase source = bench.newSource(workload)) {
                List<Job> jobs = bench.prepare(source, workload, Task.LOAD, 1, Contender.WAKELINE);
                Figures load = checked(jobs, "-Xmx256m");
                workload.write(source);
                Map<String, Double> figures =
                        new HashMap<>(checked(jobs, "-Xmx256m").values());
                figures.put("load", load.get("seconds"));
                rows.put(workload.title(), new Figures(figures));
            }
        }
        report.table("Into Iceberg, in a heap of 256 MB", rows, "load", "seconds", "cpu");
        afterManyCommits();
    }

    /** Each commit has 100 inserts and 100 scattered updates of a table of 1,000,000 rows. */
    private void afterManyCommits() throws IOException {
        Workload load = Workload.existingRows();
        TestDatabase source = bench.newSource(load);
        load.write(source);
        TestLake aged = TestLake.in(bench.folder().resolve("aged"));
        TestLake fresh = TestLake.in(bench.folder().resolve("fresh"));
        long start;
        try (Pipeline pipeline = pipelineInto(aged, source, "aged")) {
            pipeline.awaitCaughtUp(Duration.ofMinutes(4));
            start = System.nanoTime();
            for (int commit = 0; commit < 1000; commit++) {
                source.run("""
                        update orders set amount = amount + 1 where id = any(array(select 1 + (@ * 100 + n)::bigint * 368787 % 1000000 from generate_series(1, 100) n));
                        insert into orders select 1000000 + @ * 100 + id, customer_id, status, amount, created_at, note, flag, uid from orders where id <= 100""".replace("@", String.valueOf(commit)));
                pipeline.awaitCaughtUp(Duration.ofMinutes(4));
            }
        }
        System.out.printf(
                Locale.ROOT,
                "%nEach of 1,000 commits took %.0f ms.%n",
                Figures.since(start).get("seconds"));
        try (Pipeline pipeline = pipelineInto(fresh, source, "fresh")) {
            pipeline.awaitCaughtUp(Duration.ofMinutes(4));
        }
        List<Figures> ofFresh = new ArrayList<>();
        List<Figures> ofAged = new ArrayList<>();
        for (int run = 0; run < 9; run++) {
            ofFresh.add(scan(fresh));
            ofAged.add(scan(aged));
        }
        report.pair(
                "A scan of 1,100,000 rows",
                "Freshly written",
                Figures.median(ofFresh),
                "After 1,000 commits",
                Figures.median(ofAged),
                "seconds",
                "data files",
                "all files",
                "metadata MB");
    }

    private Pipeline pipelineInto(TestLake lake, TestDatabase source, String name) {
        return Pipeline.builder(bench.folder().resolve(name + "-log"))
                .source(source.source().build())
                .register("public.*")
                .publish("lake", lake.sink().build())
                .start();
    }

    private static Figures scan(TestLake lake) throws IOException {
        long start = System.nanoTime();
        Table table = lake.table("public.orders");
        try (CloseableIterable<?> rows = IcebergGenerics.read(table).build()) {
            assertThat(Iterables.size(rows)).isEqualTo(1_100_000);
        }
        Map<String, Double> figures = new HashMap<>(Figures.since(start).values());
        List<Path> metadata = DurableFiles.list(Path.of(table.location(), "metadata"));
        figures.put("data files", (double) lake.files("public.orders").size());
        figures.put(
                "all files",
                (double) metadata.size()
                        + DurableFiles.list(Path.of(table.location(), "data")).size());
        figures.put(
                "metadata MB",
                metadata.stream().mapToLong(file -> file.toFile().length()).sum() / 1e6);
        return new Figures(figures);
    }

    /** Jobs that have their place in the server's log, and an empty table in their lake. */
    private List<Job> started(TestDatabase source, Workload workload, int count) {
        List<Job> jobs = bench.prepare(source, workload, Task.LOAD, count, Contender.WAKELINE);
        jobs.forEach(
                job -> new Job(Contender.WAKELINE, Task.LAKE, job.port(), job.database(), job.name(), Job.UNCOUNTED)
                        .run(bench.folder()));
        return jobs;
    }

    private Figures checked(List<Job> jobs, String... options) {
        Figures median = bench.median(
                jobs.stream().map(job -> job.doing(Task.LAKE)).toList(), ObjectArrays.concat(Programs.JAVA, options));
        for (Job job : jobs) {
            Comparison result = Comparison.run(
                    bench.folder().resolve(job.name()),
                    job.source().source().build(),
                    "lake",
                    of(job, bench.folder()).sink().build());
            assertThat(result.isEqual()).as("%s", result).isTrue();
        }
        return median;
    }
}
