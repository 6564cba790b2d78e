package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.testing.Programs;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Spark in a process of its own, on loopback, with the SQLite catalog of a folder as its default one. */
final class Spark implements AutoCloseable {
    private final Process process;
    private final BufferedReader answers;
    private final PrintStream statements;

    Spark(Path folder) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(Programs.JAVA, "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC", "-Dfile.encoding=UTF-8"));
        Stream.of(
                        "java.lang",
                        "java.lang.invoke",
                        "java.nio",
                        "java.net",
                        "java.util",
                        "sun.nio.ch",
                        "sun.util.calendar")
                .forEach(name -> command.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
        Stream.of(
                        "master=local[1]",
                        "ui.enabled=false",
                        "driver.host=127.0.0.1",
                        "driver.bindAddress=127.0.0.1",
                        "sql.shuffle.partitions=1",
                        "sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                        "sql.defaultCatalog=wakeline",
                        "sql.catalog.wakeline=org.apache.iceberg.spark.SparkCatalog",
                        "sql.catalog.wakeline.type=jdbc",
                        "sql.catalog.wakeline.uri=jdbc:sqlite:" + folder.resolve("catalog.db"),
                        "sql.catalog.wakeline.warehouse=" + folder.resolve("lake"),
                        "sql.catalog.wakeline.jdbc.schema-version=V1",
                        "sql.catalog.wakeline.cache-enabled=false")
                .forEach(setting -> command.add("-Dspark." + setting));
        command.addAll(List.of(
                "-cp",
                Path.of("target/test-classes").toAbsolutePath()
                        + File.pathSeparator
                        + OtherClassPath.of("spark", folder),
                SparkShell.class.getName()));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectError(folder.resolve("spark.log").toFile());
        builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        process = builder.start();
        answers = process.inputReader(UTF_8);
        statements = new PrintStream(process.getOutputStream(), true, UTF_8);
    }

    /** Each row with its values joined by {@code |}. */
    List<String> sql(String statement) throws IOException {
        List<String> rows = attempt(statement);
        assertThat(rows).as(statement).noneMatch(row -> row.startsWith(SparkShell.FAILED));
        return rows;
    }

    /** Writes a table's files again, and then expires all older snapshots. Returns false if a commit of the sink got in between. */
    boolean compactAndExpire(String table) throws IOException {
        List<String> result = attempt(
                "call system.rewrite_data_files(table => '" + table + "', options => map('rewrite-all', 'true'))");
        attempt("call system.expire_snapshots(table => '" + table
                + "', older_than => timestamp '2999-01-01 00:00:00')");
        return result.stream().noneMatch(row -> row.startsWith(SparkShell.FAILED));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private List<String> attempt(String statement) throws IOException {
        statements.println(statement.replace('\n', ' '));
        List<String> rows = new ArrayList<>();
        for (String line = answers.readLine(); !SparkShell.END.equals(line); line = answers.readLine()) {
            assertThat(line).as("Spark has ended").isNotNull();
            rows.add(line);
        }
        return rows;
    }
}
