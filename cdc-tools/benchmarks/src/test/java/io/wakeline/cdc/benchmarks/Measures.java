package io.wakeline.cdc.benchmarks;

import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.benchmarks.Job.Contender;
import io.wakeline.cdc.benchmarks.Job.Task;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** What is measured, and against what. */
record Measures(Bench bench, Report report) {
    static final String[] COSTS = {"seconds", "cpu", "memory"};

    private static final String SLOW_SYNCS =
            "strace -f --seccomp-bpf -o /dev/null -e trace=fsync,fdatasync -e inject=fsync,fdatasync:delay_exit=5000";

    /** One backlog serves capture, extraction and the log's size. */
    void backlog() throws IOException {
        Workload workload = Workload.orders(1);
        TestDatabase source = bench.newSource(workload);
        List<Job> drains = bench.prepare(
                source,
                workload,
                Task.DRAIN,
                bench.runs(),
                Contender.WAKELINE,
                Contender.DEBEZIUM,
                Contender.DEBEZIUM_TUNED);
        source.run("select pg_create_logical_replication_slot('sizing', 'pgoutput')");
        workload.write(source);
        double sent = Double.parseDouble(
                source.value(
                        "select sum(length(data)) from pg_logical_slot_peek_binary_changes('sizing', null, null, 'proto_version', '1', 'publication_names', 'dbz_publication')"));

        Figures capture = compare(workload, drains);
        List<Job> extractions = drains.stream()
                .filter(job -> job.contender() == Contender.WAKELINE)
                .map(job -> job.doing(Task.EXTRACT))
                .toList();
        report.pair(
                "Reading that log",
                "Extraction of every cell",
                bench.median(extractions, Programs.JAVA),
                "Capture",
                capture,
                COSTS);
        try (Stream<Path> files =
                Files.walk(bench.folder().resolve(extractions.get(0).name()))) {
            long size = files.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
            System.out.printf(
                    Locale.ROOT, "%nThe log has %.0f MB, %.0f%% of pgoutput's bytes.%n", size / 1e6, 100 * size / sent);
        }
    }

    void afterLarge() throws IOException {
        Workload large = new Workload(
                "A small transaction after one of 5,000,000 rows",
                Workload.orders(1).table() + ";" + Pinger.TABLE,
                List.of(),
                5_000_001);
        List<Job> jobs = Stream.generate(
                        () -> bench.prepare(bench.newSource(large), large, Task.AFTER_LARGE, 1, Contender.WAKELINE)
                                .get(0))
                .limit(bench.runs())
                .toList();
        report.table(large.title(), bench.medians(jobs), "writing", "delay");
    }

    /** Debezium has no such thing, and runs as it does elsewhere. */
    void wholeRows() throws IOException {
        Contender[] contenders = {Contender.WHOLE_ROWS, Contender.WAKELINE, Contender.DEBEZIUM};
        Workload backlog = Workload.orders(1);
        report.table(backlog.title(), bench.medians(bench.drains(backlog, bench.runs(), contenders)), COSTS);
        Workload rows = Workload.existingRows();
        TestDatabase source = bench.newSource(rows);
        rows.write(source);
        report.table(
                rows.title(), bench.medians(bench.prepare(source, rows, Task.LOAD, bench.runs(), contenders)), COSTS);
    }

    void shapes() {
        for (Workload workload : List.of(Workload.singleRows(), Workload.wideRows())) {
            compare(workload, bench.drains(workload, bench.runs(), Contender.WAKELINE, Contender.DEBEZIUM));
        }
    }

    void load() throws IOException {
        Workload workload = Workload.existingRows();
        TestDatabase source = bench.newSource(workload);
        workload.write(source);
        List<Job> loads =
                bench.prepare(source, workload, Task.LOAD, 2 * bench.runs(), Contender.WAKELINE, Contender.DEBEZIUM);
        Figures usual = compare(workload, loads.subList(0, 2 * bench.runs()));
        List<Job> again = loads.stream()
                .skip(2L * bench.runs())
                .filter(job -> job.contender() == Contender.WAKELINE)
                .toList();
        report.pair(
                "That load",
                "Default heap",
                usual,
                "Heap of 64 MB",
                bench.median(again, Programs.JAVA, "-Xmx64m"),
                COSTS);
    }

    void reload() throws IOException {
        Workload workload = Workload.existingRows();
        TestDatabase source = bench.newSource(workload);
        source.run(PingsDuringLoad.TABLES);
        workload.write(source);
        List<Job> jobs = bench.prepare(
                source, workload, Task.RELOAD, bench.runs(), Contender.WAKELINE, Contender.DEBEZIUM_TUNED);
        report.table("A load in s, and another table's delay in ms", bench.medians(jobs), "load", "p50", "longest");
    }

    void latency() {
        Workload pings = new Workload("Commit to consumer, in ms", Pinger.TABLE, List.of(), 32_000);
        List<Job> jobs = new ArrayList<>();
        for (int run = 0; run < bench.runs(); run++) {
            for (Contender contender : List.of(Contender.WAKELINE, Contender.DEBEZIUM_TUNED)) {
                jobs.addAll(bench.prepare(bench.newSource(pings), pings, Task.LATENCY, 1, contender));
            }
        }
        report.table(pings.title(), bench.medians(jobs), "p50", "p99", "earlyP99", "lateP99");
    }

    /** Three processes read at once, and the slowest counts. Debezium has the machine for its one. */
    void eviction() {
        Workload pings = new Workload(
                "Commit to eviction, in ms", Pinger.TABLE + "; create table listening (n int)", List.of(), 32_000);
        List<Figures> ours = new ArrayList<>();
        List<Figures> theirs = new ArrayList<>();
        for (int run = 0; run < bench.runs(); run++) {
            TestDatabase source = bench.newSource(pings);
            ExecutorService waiting = Executors.newCachedThreadPool();
            List<CompletableFuture<Figures>> replicas =
                    bench.prepare(source, pings, Task.EVICT, 3, Contender.WAKELINE).stream()
                            .map(job -> CompletableFuture.supplyAsync(() -> job.run(bench.folder()), waiting))
                            .toList();
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> source.values("select 1 from listening").size() == replicas.size());
            Pinger unused = new Pinger(source, pings.changes(), 1000);
            ours.add(Collections.max(
                    replicas.stream().map(CompletableFuture::join).toList(),
                    Comparator.comparing(figures -> figures.get("p99"))));
            waiting.shutdown();
            theirs.add(bench.prepare(bench.newSource(pings), pings, Task.LATENCY, 1, Contender.DEBEZIUM_TUNED)
                    .get(0)
                    .run(bench.folder()));
        }
        report.pair(
                pings.title(),
                "Wakeline, the slowest of three processes",
                Figures.median(ours),
                "Debezium, tuned, in one",
                Figures.median(theirs),
                "p50",
                "p99",
                "earlyP99",
                "lateP99");
    }

    void slowDisk() throws IOException {
        List<Job> drains = bench.drains(Workload.orders(1), 2 * bench.runs(), Contender.WAKELINE);
        String[] slowed = Stream.concat(Stream.of(SLOW_SYNCS.split(" ")), Stream.of(Programs.JAVA))
                .toArray(String[]::new);
        report.pair(
                "The backlog on a slow disk",
                "As it is",
                bench.median(drains.subList(0, bench.runs()), Programs.JAVA),
                "5 ms more for each sync",
                bench.median(drains.subList(bench.runs(), drains.size()), slowed),
                COSTS);
    }

    void scale() throws IOException {
        report.pair(
                "In a heap of 64 MB",
                "1,000,000 changes",
                inSmallHeap(1),
                "10,000,000 changes",
                inSmallHeap(10),
                COSTS);
    }

    /** One run each. pg_recvlogical stores the server's messages without decoding them. */
    void longBacklog() throws IOException {
        Workload workload = Workload.orders(10);
        try (TestDatabase source = bench.newSource(workload)) {
            List<Job> drains = bench.prepare(source, workload, Task.DRAIN, 1, Contender.WAKELINE, Contender.DEBEZIUM);
            source.run("select pg_create_logical_replication_slot('bare', 'pgoutput')");
            workload.write(source);
            String receive =
                    "pg_recvlogical -h 127.0.0.1 -U postgres -p %d -d %s -S bare --start --no-loop -E %s -o proto_version=1 -o publication_names=dbz_publication -f bare.out"
                            .formatted(source.port(), source.name(), source.value("select pg_current_wal_lsn()"));
            Map<String, Figures> rows = bench.medians(drains);
            long start = System.nanoTime();
            Programs.start(bench.folder(), List.of(receive.split(" "))).succeed();
            rows.put("pg_recvlogical", Figures.since(start));
            Files.delete(bench.folder().resolve("bare.out"));
            report.table(workload.title(), rows, COSTS);
        }
    }

    void kafka() throws Exception {
        Job drain = bench.drains(Workload.orders(1), 1, Contender.WAKELINE).get(0);
        drain.run(bench.folder());
        TestBroker.shared();
        List<Figures> ours = new ArrayList<>();
        List<Figures> bare = new ArrayList<>();
        for (int run = 0; run < bench.runs(); run++) {
            ours.add(KafkaRun.publish(bench.folder().resolve(drain.name()), "run" + run));
            bare.add(KafkaRun.resend("run" + run, drain.changes()));
        }
        report.pair(
                "The log into Kafka",
                "Wakeline, exactly once",
                Figures.median(ours),
                "A bare producer",
                Figures.median(bare),
                "seconds");
    }

    private Figures inSmallHeap(int millions) throws IOException {
        return bench.median(bench.drains(Workload.orders(millions), 1, Contender.WAKELINE), Programs.JAVA, "-Xmx64m");
    }

    /** Returns Wakeline's figures. */
    private Figures compare(Workload workload, List<Job> jobs) {
        Map<String, Figures> medians = bench.medians(jobs);
        Figures ours = medians.get(Contender.WAKELINE.title());
        report.table(workload.title(), medians, COSTS);
        report.ratio(workload.title(), medians.get(Contender.DEBEZIUM.title()).get("seconds") / ours.get("seconds"));
        return ours;
    }
}
