package io.wakeline.cdc.cli;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs the finished cdc.jar, from a folder other than that of its configuration. */
abstract class CommandFixture {
    static final Duration PATIENCE = Duration.ofMinutes(2);
    static final String SECRET = "a-secret-of-some-length";
    static final ObjectMapper JSON = new ObjectMapper();
    static final String LAKE =
            "instances: {lake: {sink: {type: file, format: avro, directory: out, rollInterval: 200ms}}}";

    @TempDir
    Path folder;

    @TempDir
    Path elsewhere;

    static final Map<String, String> KEYS = Map.of(
            "pgbench_accounts", "aid", "pgbench_tellers", "tid", "pgbench_branches", "bid", "pgbench_history", "hid");

    int scale = 1;
    String heap = "-Xmx256m";
    TestDatabase db = TestServer.shared().newDatabase();
    private final List<Programs.Run> started = new ArrayList<>();

    @AfterEach
    void endWhatWasStarted() {
        started.forEach(Programs.Run::kill);
        db.close();
    }

    void configure(String rest) throws IOException {
        Files.writeString(
                folder.resolve("cdc.yaml"),
                "directory: data\nsource: {type: postgres, url: '" + db.url()
                        + "', user: postgres}\ntables: [public.*]\n" + rest);
    }

    void configureNamed(String ofSource, String rest) throws IOException {
        Files.writeString(
                folder.resolve("cdc.yaml"),
                "name: shop\nsource: {type: postgres, url: '" + db.url() + "', user: postgres" + ofSource
                        + "}\ntables: [public.*]\n" + rest);
    }

    Programs.Run cdc(String verb, String... options) {
        List<String> command = new ArrayList<>(
                List.of(Programs.JAVA, heap, "-XX:TieredStopAtLevel=1", "-jar", System.getProperty("cdc.jar")));
        command.addAll(List.of(verb.split(" ")));
        command.add(folder.resolve("cdc.yaml").toString());
        command.addAll(List.of(options));
        return start(command);
    }

    static String block(String language, String page, int index) throws IOException {
        return Manual.blocks(language, "docs/" + page + ".md").get(index);
    }

    /** In the configuration's folder, with the manual's alias and variables. */
    Programs.Run shell(String script) {
        return start(List.of(
                "env",
                "SHOP_PASSWORD=" + SECRET,
                "TOKEN=" + SECRET,
                "STORE=" + SECRET,
                "KEY=" + SECRET,
                "sh",
                "-ec",
                "cd \"$0\"\n"
                        + script.replaceAll("(?m)(?<=^|exec )cdc ", "\"\\$1\" -Duser.timezone=UTC -jar \"\\$2\" "),
                folder.toString(),
                Programs.JAVA,
                System.getProperty("cdc.jar")));
    }

    /** Pastes the first command that a failed run has printed into a shell, in another folder. */
    void followAdvice(Programs.Run failed) {
        String command = Pattern.compile("(?<=: )cdc .*?(?=\\. |$)", Pattern.MULTILINE)
                .matcher(failed.error())
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError(failed.error()))
                .group();
        start(List.of(
                        "sh",
                        "-ec",
                        "cdc() { \"$0\" -jar \"$JAR\" \"$@\"; }; JAR=$1; " + command,
                        Programs.JAVA,
                        System.getProperty("cdc.jar")))
                .succeed();
    }

    Programs.Run catchUp() {
        return cdc("run", "--until-caught-up").succeed();
    }

    Programs.Run pgbench(String... options) {
        Programs.require("pgbench", "pgbench --version");
        List<String> command = new ArrayList<>(
                List.of("pgbench", "-h", "127.0.0.1", "-p", Integer.toString(db.port()), "-U", "postgres"));
        command.addAll(List.of(options));
        command.add(db.name());
        return start(command);
    }

    /** Runs pgbench's transactions at a steady rate. Each of its tables has a key and whole before images. */
    Programs.Run startTraffic() {
        if (db.values("select 1 from pg_class where relname = 'pgbench_history'")
                .isEmpty()) {
            pgbench("-i", "-s", Integer.toString(scale), "-q").succeed();
            db.run("alter table pgbench_history add hid bigserial primary key");
            KEYS.keySet().forEach(table -> db.run("alter table " + table + " replica identity full"));
        }
        return pgbench("-n", "-c", "2", "-R", "300", "-T", "600");
    }

    void stop(Programs.Run traffic) {
        traffic.kill();
        await().until(() -> db.values("select 1 from pg_stat_activity where application_name = 'pgbench'")
                .isEmpty());
    }

    Programs.Run start(List<String> command) {
        Programs.Run run = Programs.start(elsewhere, command);
        started.add(run);
        return run;
    }

    void extract(Consumer<JsonNode> each) throws IOException {
        try (var lines = JSON.readerFor(JsonNode.class)
                .<JsonNode>readValues(cdc("extract").succeed().outFile().toFile())) {
            lines.forEachRemaining(each);
        }
    }

    List<Path> files(String directory, String ending) throws IOException {
        try (Stream<Path> all = Files.walk(folder.resolve(directory))) {
            return all.filter(file -> file.toString().endsWith(ending)).sorted().toList();
        }
    }

    void readAvro(Consumer<GenericRecord> each) throws IOException {
        for (Path file : files("out", ".avro")) {
            try (var records =
                    new DataFileStream<GenericRecord>(Files.newInputStream(file), new GenericDatumReader<>())) {
                records.forEach(each);
            }
        }
    }
}
