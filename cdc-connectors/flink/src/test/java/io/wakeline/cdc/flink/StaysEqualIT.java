package io.wakeline.cdc.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.flink.testing.FlinkCluster;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** A table and a join of two in real Flink, while the source is changed in every way that sends no whole rows, and processes die. */
@Tag("slow")
class StaysEqualIT {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final Map<String, String> JOB = Map.of(
            "parallelism.default", "2",
            "execution.checkpointing.interval", "500ms",
            "restart-strategy.type", "fixed-delay",
            "restart-strategy.fixed-delay.attempts", "100");
    private static final String TABLE = "id, name, md5(bio), tier";
    private static final String JOINED = "o.id, o.amount, c.name, c.tier";
    private static final String JOIN = " from orders o join customers c on c.id = o.customer";

    private final TestDatabase db = TestServer.shared().newDatabase();
    private final int listenerPort = Programs.freePort();
    private final List<String> loggerCommand = new ArrayList<>();
    private final List<Programs.Run> processes = new ArrayList<>();
    private Programs.Run logger;

    @TempDir
    Path folder;

    @BeforeEach
    void createTables() {
        db.run(
                "create table customers (id int primary key, name text, bio text, tier text); alter table customers alter bio set storage external",
                "insert into customers select i, 'customer ' || i, repeat(md5(i::text), 300) from generate_series(1, 30) i",
                "create table orders (id int primary key, customer int, amount numeric(8, 2)) partition by range (id)",
                "create table early partition of orders for values from (0) to (100); create table late partition of orders for values from (100) to (1000)",
                "insert into orders select i, i % 30 + 1, i / 4.0 from generate_series(1, 200) i");
        loggerCommand.addAll(List.of(
                Programs.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                LoggerProcess.class.getName(),
                folder.resolve("log").toString(),
                db.url(),
                String.valueOf(listenerPort)));
    }

    @AfterEach
    void endProcesses() {
        processes.forEach(Programs.Run::kill);
        db.close();
    }

    @Test
    void throughKafka() throws Throwable {
        String broker = TestBroker.shared().address();
        loggerCommand.add(broker);
        startLogger();
        await().atMost(PATIENCE)
                .until(() -> TestBroker.shared().records("public.").size() == 230);
        try (FlinkCluster cluster = new FlinkCluster()) {
            TableEnvironment tables = StreamTableEnvironment.create(cluster.environment(JOB));
            String with =
                    " with ('connector' = 'kafka', 'format' = 'debezium-json', 'scan.startup.mode' = 'earliest-offset',"
                            + " 'properties.isolation.level' = 'read_committed', 'properties.bootstrap.servers' = '"
                            + broker + "', 'topic' = 'public.";
            tables.executeSql("create table customers (id int, name string, bio string, tier string, points int)" + with
                    + "customers')");
            tables.executeSql("create table orders (id int, customer int, amount decimal(8, 2))" + with + "orders')");
            changeEverything(tables, cluster::failTaskManagers);
        }
    }

    @Test
    void fromTheLogsDirectory() throws Throwable {
        startLogger();
        try (FlinkCluster cluster = new FlinkCluster()) {
            changeEverything(
                    withCatalog(cluster.environment(JOB), "'directory' = '" + folder.resolve("log") + "'"),
                    cluster::failTaskManagers);
        }
    }

    /** Flink's processes have nothing of ours but the jar that users put into its lib folder. */
    @Test
    void throughAListenerIntoTwoTaskManagerProcesses() throws Throwable {
        int rest = Programs.freePort();
        Map<String, String> settings = new HashMap<>(FlinkCluster.ON_LOOPBACK);
        settings.putAll(Map.of(
                "rest.port", String.valueOf(rest),
                "jobmanager.rpc.port", String.valueOf(Programs.freePort()),
                "heartbeat.interval", "500ms",
                "slotmanager.number-of-slots.max", "100",
                "taskmanager.numberOfTaskSlots", "2",
                "taskmanager.load-balance.mode", "SLOTS",
                "taskmanager.cpu.cores", "1",
                "taskmanager.memory.task.heap.size", "256m",
                "taskmanager.memory.managed.size", "32m",
                "io.tmp.dirs", folder.toString()));
        settings.putAll(Map.of(
                "taskmanager.memory.network.min",
                "32m",
                "taskmanager.memory.network.max",
                "32m",
                "taskmanager.memory.task.off-heap.size",
                "0m",
                "taskmanager.memory.framework.heap.size",
                "128m",
                "taskmanager.memory.framework.off-heap.size",
                "128m",
                "taskmanager.memory.jvm-metaspace.size",
                "256m",
                "taskmanager.memory.jvm-overhead.min",
                "64m",
                "taskmanager.memory.jvm-overhead.max",
                "64m"));
        Files.write(
                folder.resolve("config.yaml"),
                settings.entrySet().stream()
                        .map(each -> each.getKey() + ": " + each.getValue())
                        .toList());
        flink("org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint");
        String taskManager = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner";
        Deque<Programs.Run> taskManagers = new ArrayDeque<>(List.of(flink(taskManager), flink(taskManager)));
        startLogger();
        TableEnvironment tables = withCatalog(
                FlinkCluster.environment(rest, JOB),
                "'url' = 'http://127.0.0.1:" + listenerPort + "', 'token' = '" + LoggerProcess.TOKEN
                        + "', 'name' = 'job'");
        changeEverything(tables, () -> {
            taskManagers.remove().kill();
            taskManagers.add(flink(taskManager));
        });
    }

    private Programs.Run flink(String mainClass) {
        String classPath = Stream.concat(
                        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                                .filter(entry -> entry.endsWith(".jar")
                                        && !entry.matches(".*(cdc-[^/]*|/guava-[^/]*|/jackson-[^/]*)")),
                        Stream.of(System.getProperty("flink.jar")))
                .collect(Collectors.joining(File.pathSeparator));
        processes.add(Programs.start(
                folder,
                List.of(
                        Programs.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath,
                        mainClass,
                        "--configDir",
                        folder.toString())));
        return processes.get(processes.size() - 1);
    }

    private TableEnvironment withCatalog(StreamExecutionEnvironment environment, String options) {
        await().atMost(PATIENCE)
                .until(() -> ChangeLog.open(folder.resolve("log"))
                        .state()
                        .filter(state -> state.tables().size() == 2)
                        .isPresent());
        TableEnvironment tables = StreamTableEnvironment.create(environment);
        tables.executeSql("create catalog shop with ('type' = 'wakeline', " + options + ")");
        tables.useCatalog("shop");
        return tables;
    }

    private void startLogger() {
        if (logger != null) {
            logger.kill();
        }
        logger = Programs.start(folder, loggerCommand);
        processes.add(logger);
    }

    private void changeEverything(TableEnvironment tables, Executable failTaskManagers) throws Throwable {
        db.run("alter table customers add points int default 7");
        await().atMost(PATIENCE)
                .until(() -> ChangeLog.open(folder.resolve("log"))
                        .state()
                        .orElseThrow()
                        .tables()
                        .get(0)
                        .schema()
                        .find("points")
                        .isPresent());
        try (Results table = new Results(
                        tables.executeSql("select " + TABLE + ", points from customers" + ownName(tables)));
                Results join = new Results(tables.executeSql("select " + JOINED + JOIN))) {
            Runnable check = () -> await().atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(300))
                    .untilAsserted(() -> {
                        assertThat(table.rows())
                                .isEqualTo(sorted("select concat_ws('|', " + TABLE + ", points) from customers"));
                        assertThat(join.rows()).isEqualTo(sorted("select concat_ws('|', " + JOINED + ")" + JOIN));
                    });
            check.run();
            db.run(
                    "update customers set name = name || '!' where id % 2 = 0",
                    "update customers set id = id + 100 where id < 4; update orders set customer = customer + 100 where customer < 3",
                    "update orders set id = id + 500 where id % 50 = 0",
                    "alter table customers add region text default 'north'");
            startLogger();
            check.run();
            db.run(
                    "alter table customers alter tier type text using case when id % 3 = 0 then 'gold' end",
                    "drop table early", "update orders set amount = amount + 1");
            failTaskManagers.execute();
            check.run();
            db.run(
                    "truncate customers",
                    "insert into customers values (5, 'again', repeat('x', 9000), 'new', 1), (6, 'too', 'short', null, 2)");
            startLogger();
            failTaskManagers.execute();
            db.run("update customers set tier = 'old'; delete from orders where id % 7 = 0");
            check.run();
            assertThat(join.rows()).isNotEmpty();
        }
    }

    /** Two jobs that read one table cannot share a name. */
    private static String ownName(TableEnvironment tables) {
        return tables.getCurrentCatalog().equals("shop") ? " /*+ options('name' = 'other') */" : "";
    }

    private List<String> sorted(String query) {
        return db.values(query).stream().sorted().toList();
    }
}
