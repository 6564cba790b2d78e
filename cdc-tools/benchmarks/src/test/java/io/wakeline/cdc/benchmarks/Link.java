package io.wakeline.cdc.benchmarks;

import io.wakeline.cdc.benchmarks.Job.Contender;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;

/** The backlog over a veth pair, with the server in one network namespace and its reader in another. It needs root. */
final class Link {
    private static final String SERVER = "192.0.2.1";

    private static final String SCRIPT = """
            ip netns add $0-server; ip netns add $0-client
            trap 'ip netns del $0-server; ip netns del $0-client' EXIT
            ip link add veth netns $0-server type veth peer name veth netns $0-client
            ip -n $0-server address add 192.0.2.1/24 dev veth; ip -n $0-client address add 192.0.2.2/24 dev veth
            ip -n $0-server link set lo up; ip -n $0-server link set veth up; ip -n $0-client link set veth up
            ip netns exec $0-server "$@" $0-client""";

    private Link() {}

    static void measure(Bench bench) throws IOException, InterruptedException {
        List<String> command = List.of(
                "sh",
                "-ec",
                SCRIPT,
                "wakeline-" + ProcessHandle.current().pid(),
                Programs.JAVA,
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-cp",
                System.getProperty("java.class.path"),
                Link.class.getName(),
                bench.folder().toString(),
                String.valueOf(bench.runs()));
        if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
            throw new IOException("The measure link has failed. It needs root, and iproute2");
        }
    }

    /** Runs in the server's namespace. The arguments are the folder, the runs, and the reader's namespace. */
    public static void main(String[] arguments) throws IOException {
        try (var server = Bench.server(Map.of("listen_addresses", "127.0.0.1," + SERVER))) {
            TestDatabase admin = server.database("postgres");
            Files.writeString(
                    Path.of(admin.value("show hba_file")), "host all all samenet trust\n", StandardOpenOption.APPEND);
            admin.run("select pg_reload_conf()");
            Bench bench = new Bench(
                    server, Files.createTempDirectory(Path.of(arguments[0]), "link"), Integer.parseInt(arguments[1]));
            List<Job> jobs = bench.drains(Workload.orders(1), bench.runs(), Contender.WAKELINE, Contender.DEBEZIUM);
            new Report()
                    .table(
                            "The backlog over a link",
                            bench.medians(
                                    jobs,
                                    List.of(
                                            "ip",
                                            "netns",
                                            "exec",
                                            arguments[2],
                                            Programs.JAVA,
                                            "-D" + Job.HOST + "=" + SERVER)),
                            "seconds",
                            "cpu");
        }
    }
}
