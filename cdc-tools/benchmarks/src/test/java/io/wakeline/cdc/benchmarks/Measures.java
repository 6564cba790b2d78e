package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.wakeline.cdc.benchmarks.Job.Contender;
import io.wakeline.cdc.benchmarks.Job.Task;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What is measured, and against what. */
record Measures(Bench bench, Report report) {
    private static final String[] COSTS = {"seconds", "cpu", "memory"};
    private static final String CHECKSUM = "select count(*) || ' ' || sum(hashtext(orders::text)::bigint) from orders";
    private static final String SLOW_SYNCS =
            "strace -f --seccomp-bpf -o /dev/null -e trace=fsync,fdatasync -e inject=fsync,fdatasync:delay_exit=5000";

    /** One backlog serves capture, extraction, the log's size and the replicas. */
    void backlog() throws IOException, SQLException {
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
        List<Job> replicas = new ArrayList<>();
        List<Subscriber> subscribers = new ArrayList<>();
        for (int run = 0; run < bench.runs(); run++) {
            replicas.add(replica(source, workload));
            subscribers.add(new Subscriber(source, bench.server().newDatabase()));
            subscribers.get(run).prepare(workload);
        }
        workload.write(source);
        double sent =
                Double.parseDouble(source.value("select sum(length(data)) from pg_logical_slot_peek_binary_changes('"
                        + subscribers.get(0).target().name()
                        + "', null, null, 'proto_version', '1', 'publication_names', 'dbz_publication')"));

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
        replicate(source, replicas, subscribers);
    }

    /** The same backlog into a replica, with the table's key and without. The source keeps an index for its own updates. */
    void keyless() throws IOException {
        Workload keyed = Workload.orders(1);
        Workload keyless = new Workload(
                keyed.title(), keyed.table().replace("primary key", "unique"), keyed.statements(), keyed.changes());
        report.pair(
                "The backlog into a replica",
                "With a key",
                replicated(keyed).get(0),
                "With none, and no index in the replica",
                replicated(keyless).get(0),
                COSTS);
    }

    /** Both pass through a relay, which shares the cores. */
    void distantReplica() throws IOException {
        try (DelayingRelay near = new DelayingRelay(bench.server().port(), Duration.ZERO);
                DelayingRelay far = new DelayingRelay(bench.server().port(), Duration.ofMillis(2))) {
            List<Figures> figures = replicated(Workload.orders(1), near.port(), far.port());
            report.pair(
                    "The backlog into a replica",
                    "With no delay",
                    figures.get(0),
                    "With a round trip of 2 ms",
                    figures.get(1),
                    COSTS);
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

    private List<Figures> replicated(Workload workload) {
        return replicated(workload, bench.server().port());
    }

    /** The medians for each port by which the replica is reached. */
    private List<Figures> replicated(Workload workload, int... ports) {
        TestDatabase source = bench.newSource(workload);
        List<Job> replicas = Stream.generate(() -> replica(source, workload))
                .limit((long) bench.runs() * ports.length)
                .toList();
        workload.write(source);
        List<Figures> figures = IntStream.range(0, ports.length)
                .mapToObj(index -> bench.median(
                        Lists.partition(replicas, bench.runs()).get(index),
                        Programs.JAVA,
                        "-D" + Job.TARGET_PORT + "=" + ports[index]))
                .toList();
        assertThat(replicas)
                .map(job -> bench.server().database(job.name()).value(CHECKSUM))
                .containsOnly(source.value(CHECKSUM));
        return figures;
    }

    private Job replica(TestDatabase source, Workload workload) {
        Job job = new Job(
                Contender.WAKELINE,
                Task.REPLICATE,
                source.port(),
                source.name(),
                bench.server().newDatabase().name(),
                workload.changes());
        job.doing(Task.PREPARE).run(bench.folder());
        return job;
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
        report.table(pings.title(), bench.medians(jobs), "p50", "p99", "earlyP99");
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

    private void replicate(TestDatabase source, List<Job> replicas, List<Subscriber> subscribers) throws SQLException {
        List<Figures> ours = new ArrayList<>();
        List<Figures> theirs = new ArrayList<>();
        for (int run = 0; run < bench.runs(); run++) {
            ours.add(replicas.get(run).run(bench.folder()));
            theirs.add(subscribers.get(run).run());
            assertThat(List.of(
                            bench.server().database(replicas.get(run).name()),
                            subscribers.get(run).target()))
                    .map(target -> target.value(CHECKSUM))
                    .containsOnly(source.value(CHECKSUM));
        }
        report.pair(
                "The backlog into a replica",
                "Wakeline",
                Figures.median(ours),
                "PostgreSQL's subscriber",
                Figures.median(theirs),
                COSTS);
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
