package io.wakeline.cdc.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.benchmarks.Job.Contender;
import io.wakeline.cdc.benchmarks.Job.Task;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The backlog into a PostgreSQL replica. Each run gets a backlog of its own, since the replicas share the source's server:
 * to catch up, a later run would also have to read past all that the earlier ones wrote.
 */
record Replicas(Bench bench, Report report) {
    private static final String TITLE = "The backlog into a replica";
    private static final String CHECKSUM = "select count(*) || ' ' || sum(hashtext(orders::text)::bigint) from orders";

    /** The subscriber comes second, since its time ends with the backlog's last row. */
    void againstSubscriber() throws IOException, SQLException {
        Workload workload = Workload.orders(1);
        List<Figures> ours = new ArrayList<>();
        List<Figures> theirs = new ArrayList<>();
        for (int run = 0; run < bench.runs(); run++) {
            TestDatabase source = bench.newSource(workload);
            Subscriber subscriber = new Subscriber(source, bench.server().newDatabase());
            subscriber.prepare(workload);
            ours.add(replicate(source, workload, source.port()));
            theirs.add(subscriber.run());
            assertThat(subscriber.target().value(CHECKSUM)).isEqualTo(source.value(CHECKSUM));
        }
        report.pair(
                TITLE,
                "Wakeline",
                Figures.median(ours),
                "PostgreSQL's subscriber",
                Figures.median(theirs),
                Measures.COSTS);
    }

    /** With the table's key and without. The source keeps an index for its own updates. */
    void keyless() throws IOException {
        Workload keyed = Workload.orders(1);
        Workload keyless = new Workload(
                keyed.title(), keyed.table().replace("primary key", "unique"), keyed.statements(), keyed.changes());
        report.pair(
                TITLE,
                "With a key",
                median(keyed, bench.server().port()),
                "With none, and no index in the replica",
                median(keyless, bench.server().port()),
                Measures.COSTS);
    }

    /** Both pass through a relay, which shares the cores. */
    void distant() throws IOException {
        try (DelayingRelay near = new DelayingRelay(bench.server().port(), Duration.ZERO);
                DelayingRelay far = new DelayingRelay(bench.server().port(), Duration.ofMillis(2))) {
            report.pair(
                    TITLE,
                    "With no delay",
                    median(Workload.orders(1), near.port()),
                    "With a round trip of 2 ms",
                    median(Workload.orders(1), far.port()),
                    Measures.COSTS);
        }
    }

    private Figures median(Workload workload, int targetPort) {
        return Figures.median(Stream.generate(() -> replicate(bench.newSource(workload), workload, targetPort))
                .limit(bench.runs())
                .toList());
    }

    /** Writes the backlog, and then times its way into a new database. */
    private Figures replicate(TestDatabase source, Workload workload, int targetPort) {
        TestDatabase target = bench.server().newDatabase();
        Job job = new Job(
                Contender.WAKELINE, Task.REPLICATE, source.port(), source.name(), target.name(), workload.changes());
        job.doing(Task.PREPARE).run(bench.folder());
        workload.write(source);
        Figures figures = job.run(bench.folder(), List.of(Programs.JAVA, "-D" + Job.TARGET_PORT + "=" + targetPort));
        assertThat(target.value(CHECKSUM)).isEqualTo(source.value(CHECKSUM));
        return figures;
    }
}
