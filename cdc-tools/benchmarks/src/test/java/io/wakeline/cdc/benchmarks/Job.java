package io.wakeline.cdc.benchmarks;

import com.google.common.base.Splitter;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.testing.Programs;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What a contender's process is to do.
 *
 * @param name the run's own name for its slot and folder
 * @param changes how many it must deliver
 */
record Job(Source kind, Contender contender, Task task, int port, String database, String name, long changes) {
    /** The system property with the server's address, if that is not loopback. */
    static final String HOST = "host";

    /** The same for the port by which a replica is reached. */
    static final String TARGET_PORT = "targetPort";

    /** The same for a replica's flush latency in milliseconds, if that is not the default. */
    static final String FLUSH_LATENCY = "flushLatency";

    /** The same for a replica's {@link MappedReplicas.Kind kind of map}. */
    static final String MAP = "map";

    /** The same for the format that a log is published in, and for the broker's address. */
    static final String FORMAT = "format";

    static final String BROKER = "broker";

    /** In place of a count of changes, where a checksum shows afterwards that all have arrived. */
    static final long UNCOUNTED = -1;

    enum Source {
        POSTGRESQL,
        MARIADB
    }

    enum Contender {
        WAKELINE,
        WHOLE_ROWS,
        DEBEZIUM,
        DEBEZIUM_TUNED;

        boolean isOurs() {
            return this == WAKELINE || this == WHOLE_ROWS;
        }

        String title() {
            return switch (this) {
                case WAKELINE -> "Wakeline";
                case WHOLE_ROWS -> "Wakeline, whole rows";
                case DEBEZIUM -> "Debezium";
                case DEBEZIUM_TUNED -> "Debezium, tuned";
            };
        }
    }

    enum Task {
        /** Takes its place in the server's log, before the backlog is written. */
        PREPARE,
        DRAIN,
        LOAD,
        /** Loads a table again, while another is written to. */
        RELOAD,
        LATENCY,
        /** The same latency, to a handler on a temporary source, while the benchmark's own process writes. */
        EVICT,
        /** Waits for a small transaction that commits just after a large one. */
        AFTER_LARGE,
        /** Drains into the database named like the run. */
        REPLICATE,
        /** The same while the source gets a steady 2,000 transactions a second. */
        LAG,
        /** Drains into Iceberg tables, in a folder named like the run. */
        LAKE,
        /** Compares that database with the source. */
        COMPARE,
        /** Publishes the log that a drain has left, in a {@link Formats.Format}. */
        PUBLISH,
        /** Reads every cell of the log that a drain has left. */
        EXTRACT
    }

    Job(Contender contender, Task task, int port, String database, String name, long changes) {
        this(Source.POSTGRESQL, contender, task, port, database, name, changes);
    }

    static Job parse(String[] words) {
        return new Job(
                Source.valueOf(words[6]),
                Contender.valueOf(words[0]),
                Task.valueOf(words[1]),
                Integer.parseInt(words[2]),
                words[3],
                words[4],
                Long.parseLong(words[5]));
    }

    Job doing(Task other) {
        return new Job(kind, contender, other, port, database, name, changes);
    }

    String host() {
        return System.getProperty(HOST, "127.0.0.1");
    }

    /** The replica, which is named like the run. */
    TestDatabase target() {
        return new TestDatabase(Integer.getInteger(TARGET_PORT, port), name);
    }

    TestDatabase source() {
        return new TestDatabase(port, database);
    }

    /** In a new JVM with default settings, timed from its start to its end. */
    Figures run(Path folder) {
        return run(folder, List.of(Programs.JAVA));
    }

    /** The launcher ends with {@code java} and its options. */
    Figures run(Path folder, List<String> launcher) {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(List.of(
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-cp",
                classPath(),
                Child.class.getName(),
                contender.name(),
                task.name(),
                String.valueOf(port),
                database,
                name,
                String.valueOf(changes),
                kind.name()));
        long start = System.nanoTime();
        Programs.Run run = Programs.start(folder, command).succeed();
        Map<String, Double> values = new TreeMap<>(Map.of("seconds", (System.nanoTime() - start) / 1e9));
        run.out()
                .lines()
                .filter(line -> line.matches("\\w+=\\S+"))
                .map(line -> line.split("=", -1))
                .forEach(pair -> values.put(pair[0], Double.valueOf(pair[1])));
        return new Figures(values);
    }

    /** The JVM opens every jar to look for services, so neither contender gets those of the other measures. */
    private String classPath() {
        return contender.isOurs()
                ? ourClassPath(
                        task == Task.PUBLISH
                                ? "avro|commons-|kafka-clients|lz4|snappy"
                                : task == Task.LAKE ? Lakes.LIBRARIES : "cdc-")
                : classPathOf(Pattern.compile("flink|scala|kafka_2|rocksdb|h2database|jmh|zonky|iceberg|parquet|hadoop")
                        .asPredicate()
                        .negate());
    }

    /** What Wakeline always needs, and the jars that match this pattern. */
    static String ourClassPath(String more) {
        return classPathOf(Pattern.compile(
                        "classes$|cdc-|guava|failureaccess|jackson-|slf4j|org/postgresql|mysql-binlog|zstd-jni|sqlite|"
                                + more)
                .asPredicate());
    }

    static String classPathOf(Predicate<String> needed) {
        return Splitter.on(File.pathSeparatorChar)
                .splitToStream(System.getProperty("java.class.path"))
                .filter(needed)
                .collect(Collectors.joining(File.pathSeparator));
    }
}
