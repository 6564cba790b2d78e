package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.benchmarks.Job.Contender;
import io.wakeline.cdc.benchmarks.Job.Task;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Starts a PostgreSQL server, and runs Wakeline and its peers on it in turn. The arguments are the measures, the runs, and the chart's file. */
final class Benchmarks {
    private static final String[] COSTS = {"seconds", "cpu", "memory"};
    private static final String CHECKSUM = "select count(*) || ' ' || sum(hashtext(orders::text)::bigint) from orders";

    private final TestServer server;
    private final Path folder;
    private final int runs;
    private final Report report = new Report();

    private Benchmarks(TestServer server, Path folder, int runs) {
        this.server = server;
        this.folder = folder;
        this.runs = runs;
    }

    public static void main(String[] arguments) throws Exception {
        Path folder = Files.createTempDirectory("wakeline-benchmarks");
        List<String> measures = List.of(arguments[0].split(",", -1));
        try (TestServer server = new TestServer(Map.of("max_wal_size", "8GB", "autovacuum", "off"))) {
            Benchmarks benchmarks = new Benchmarks(server, folder, Integer.parseInt(arguments[1]));
            for (String measure : measures) {
                benchmarks.measure(measure);
            }
            if (measures.containsAll(List.of("backlog", "shapes", "load"))) {
                benchmarks.report.draw(Path.of(arguments[2]));
            }
        } finally {
            DurableFiles.deleteTree(folder);
        }
        // The broker's threads would keep the JVM running.
        System.exit(0);
    }

    private void measure(String name) throws Exception {
        switch (name) {
            case "backlog" -> backlog();
            case "shapes" -> {
                shape(Workload.singleRows());
                shape(Workload.wideRows());
            }
            case "load" -> load();
            case "latency" -> latency();
            case "disk" -> slowDisk();
            case "scale" ->
                report.table(
                        "In a heap of 64 MB",
                        rows("1,000,000 changes", inSmallHeap(1), "10,000,000 changes", inSmallHeap(10)),
                        COSTS);
            case "kafka" -> kafka();
            case "avro" -> org.openjdk.jmh.Main.main(new String[] {"AvroBenchmark", "-foe", "true"});
            default -> throw new IllegalArgumentException("There is no measure " + name);
        }
    }

    private void backlog() throws Exception {
        Workload workload = Workload.orders(1);
        TestDatabase source = newSource(workload.table());
        List<Job> drains = prepare(source, workload, Task.DRAIN, Contender.values());
        List<Job> replicas = new ArrayList<>();
        List<Subscriber> subscribers = new ArrayList<>();
        for (int run = 0; run < runs; run++) {
            replicas.add(new Job(
                    Contender.WAKELINE,
                    Task.REPLICATE,
                    server.port(),
                    source.name(),
                    server.newDatabase().name(),
                    workload.changes()));
            replicas.get(run).doing(Task.PREPARE).run(folder);
            subscribers.add(new Subscriber(source, server.newDatabase()));
            subscribers.get(run).prepare(workload);
        }
        workload.write(source);
        double sent =
                Double.parseDouble(source.value("select sum(length(data)) from pg_logical_slot_peek_binary_changes('"
                        + subscribers.get(0).target().name()
                        + "', null, null, 'proto_version', '1', 'publication_names', 'dbz_publication')"));

        Map<String, Figures> drained = compare(workload.title(), drains);
        List<Job> logs = drains.stream()
                .filter(job -> job.contender() == Contender.WAKELINE)
                .toList();
        report.table(
                "Reading that log",
                rows(
                        "Extraction of every cell",
                        Figures.median(logs.stream()
                                .map(job -> job.doing(Task.EXTRACT).run(folder))
                                .toList()),
                        "Capture",
                        drained.get(nameOf(Contender.WAKELINE))),
                COSTS);
        try (Stream<Path> files = Files.walk(folder.resolve(logs.get(0).name()))) {
            long size = files.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
            System.out.printf(
                    Locale.ROOT, "%nThe log has %.0f MB, %.0f%% of pgoutput's bytes.%n", size / 1e6, 100 * size / sent);
        }
        replicate(source, replicas, subscribers);
    }

    private void replicate(TestDatabase source, List<Job> replicas, List<Subscriber> subscribers) throws SQLException {
        List<Figures> ours = new ArrayList<>();
        List<Figures> theirs = new ArrayList<>();
        for (int run = 0; run < runs; run++) {
            ours.add(replicas.get(run).run(folder));
            theirs.add(subscribers.get(run).run());
            assertThat(List.of(
                            server.database(replicas.get(run).name()),
                            subscribers.get(run).target()))
                    .map(target -> target.value(CHECKSUM))
                    .containsOnly(source.value(CHECKSUM));
        }
        report.table(
                "The backlog into a replica",
                rows("Wakeline", Figures.median(ours), "PostgreSQL's subscriber", Figures.median(theirs)),
                COSTS);
    }

    private void slowDisk() throws IOException {
        List<Job> drains = drains(Workload.orders(1), 2 * runs);
        List<String> slowed = List.of(
                "strace",
                "-f",
                "--seccomp-bpf",
                "-o",
                "/dev/null",
                "-e",
                "trace=fsync,fdatasync",
                "-e",
                "inject=fsync,fdatasync:delay_exit=5000",
                Programs.JAVA);
        report.table(
                "The backlog on a slow disk",
                rows(
                        "As it is",
                                Figures.median(drains.stream()
                                        .limit(runs)
                                        .map(job -> job.run(folder))
                                        .toList()),
                        "5 ms more for each sync",
                                Figures.median(drains.stream()
                                        .skip(runs)
                                        .map(job -> job.run(folder, slowed))
                                        .toList())),
                COSTS);
    }

    private Figures inSmallHeap(int millions) throws IOException {
        return drains(Workload.orders(millions), 1).get(0).run(folder, List.of(Programs.JAVA, "-Xmx64m"));
    }

    private void kafka() throws Exception {
        Job drain = drains(Workload.orders(1), 1).get(0);
        drain.run(folder);
        TestBroker.shared();
        List<Figures> ours = new ArrayList<>();
        List<Figures> bare = new ArrayList<>();
        for (int run = 0; run < runs; run++) {
            ours.add(KafkaRun.publish(folder.resolve(drain.name()), "run" + run));
            bare.add(KafkaRun.resend("run" + run, drain.changes()));
        }
        report.table(
                "The log into Kafka",
                rows("Wakeline, exactly once", Figures.median(ours), "A bare producer", Figures.median(bare)),
                "seconds");
    }

    /** Wakeline's alone, with the backlog waiting for each. */
    private List<Job> drains(Workload workload, int count) {
        TestDatabase source = newSource(workload.table());
        List<Job> drains = IntStream.range(0, count)
                .mapToObj(run -> prepare(source, workload, Task.DRAIN, Contender.WAKELINE, run))
                .toList();
        workload.write(source);
        return drains;
    }

    private void shape(Workload workload) {
        TestDatabase source = newSource(workload.table());
        List<Job> drains = prepare(source, workload, Task.DRAIN, Contender.WAKELINE, Contender.DEBEZIUM);
        workload.write(source);
        compare(workload.title(), drains);
    }

    private void load() throws IOException {
        Workload workload = Workload.existingRows();
        TestDatabase source = newSource(workload.table());
        workload.write(source);
        compare(workload.title(), prepare(source, workload, Task.LOAD, Contender.WAKELINE, Contender.DEBEZIUM));
    }

    private void latency() {
        Workload pings = new Workload("Commit to consumer, in ms", Pinger.TABLE, List.of(), 8000);
        List<Job> jobs = new ArrayList<>();
        for (int run = 0; run < runs; run++) {
            for (Contender contender : List.of(Contender.WAKELINE, Contender.DEBEZIUM_TUNED)) {
                jobs.add(prepare(newSource(pings.table()), pings, Task.LATENCY, contender, run));
            }
        }
        report.table(pings.title(), medians(jobs), "p50", "p99");
    }

    private TestDatabase newSource(String table) {
        TestDatabase source = server.newDatabase();
        source.run(table, "create publication dbz_publication for all tables");
        return source;
    }

    private List<Job> prepare(TestDatabase source, Workload workload, Task task, Contender... contenders) {
        return IntStream.range(0, runs)
                .boxed()
                .flatMap(run -> Stream.of(contenders).map(contender -> prepare(source, workload, task, contender, run)))
                .toList();
    }

    private Job prepare(TestDatabase source, Workload workload, Task task, Contender contender, int run) {
        Job job = new Job(
                contender,
                task,
                server.port(),
                source.name(),
                source.name() + "_" + contender.name().toLowerCase(Locale.ROOT) + run,
                workload.changes());
        if (task == Task.DRAIN && contender == Contender.WAKELINE) {
            job.doing(Task.PREPARE).run(folder);
        } else if (task != Task.LOAD && contender != Contender.WAKELINE) {
            source.run("select pg_create_logical_replication_slot('" + job.name() + "', 'pgoutput')");
        }
        return job;
    }

    private Map<String, Figures> compare(String title, List<Job> jobs) {
        Map<String, Figures> medians = medians(jobs);
        report.table(title, medians, COSTS);
        report.ratio(
                title,
                medians.get(nameOf(Contender.DEBEZIUM)).get("seconds")
                        / medians.get(nameOf(Contender.WAKELINE)).get("seconds"));
        return medians;
    }

    private Map<String, Figures> medians(List<Job> jobs) {
        return jobs.stream()
                .collect(Collectors.groupingBy(
                        job -> nameOf(job.contender()),
                        LinkedHashMap::new,
                        Collectors.mapping(
                                job -> job.run(folder),
                                Collectors.collectingAndThen(Collectors.toList(), Figures::median))));
    }

    private static Map<String, Figures> rows(String first, Figures ofFirst, String second, Figures ofSecond) {
        Map<String, Figures> rows = new LinkedHashMap<>();
        rows.put(first, ofFirst);
        rows.put(second, ofSecond);
        return rows;
    }

    private static String nameOf(Contender contender) {
        return switch (contender) {
            case WAKELINE -> "Wakeline";
            case DEBEZIUM -> "Debezium";
            case DEBEZIUM_TUNED -> "Debezium, tuned";
        };
    }
}
