package io.wakeline.cdc.benchmarks;

import io.wakeline.cdc.benchmarks.Job.Contender;
import io.wakeline.cdc.benchmarks.Job.Task;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The backlog and the load, from a MariaDB server of its own. Both contenders resume from a position that they have stored. */
record MariaDbMeasures(Bench bench, Report report) {
    private static final long CHANGES = 1_000_000;

    void measure() throws IOException {
        try (TestMariaDb server = new TestMariaDb("--innodb-buffer-pool-size=512M")) {
            measure(server, "A backlog from MariaDB", Task.DRAIN, "call backlog()");
            measure(server, "An initial load from MariaDB", Task.LOAD, "call fill(1, " + CHANGES + ")");
        }
    }

    private void measure(TestMariaDb server, String title, Task task, String writes) throws IOException {
        String database = server.newDatabase();
        Queries.run(server.url(database) + "&allowMultiQueries=true", Workload.resource("orders-mariadb.sql"));
        List<Job> jobs = IntStream.range(0, bench.runs())
                .boxed()
                .flatMap(run -> Stream.of(Contender.WAKELINE, Contender.DEBEZIUM)
                        .map(contender -> new Job(
                                Job.Source.MARIADB,
                                contender,
                                task,
                                server.port(),
                                database,
                                "maria_" + database + "_" + contender + run,
                                CHANGES)))
                .toList();
        jobs.stream()
                .filter(job -> task == Task.DRAIN)
                .forEach(job -> job.doing(Task.PREPARE).run(bench.folder()));
        Queries.run(server.url(database), writes);
        report.table(title, bench.medians(jobs), "seconds", "cpu", "memory");
    }
}
