package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A modular application, with the SDK's jars and all that they depend on in its module path. */
class ModulePathIT extends CommandFixture {
    private static final List<Path> JARS = Stream.of(
                    System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .map(Path::of)
            .filter(
                    jar -> jar.getFileName()
                            .toString()
                            .matches(
                                    "(cdc-(core|logger|extract|avro|postgres|jdbc|files|remote)|avro|commons-(compress|codec|io|lang3)|postgresql|guava|failureaccess"
                                            + "|jackson-(core|databind|annotations|datatype-jdk8|datatype-jsr310)|jspecify|slf4j-api)-\\d.*(?<!-tests)\\.jar"))
            .toList();

    @Test
    void theSdkExportsOnlyItsApi() {
        List<ModuleDescriptor> own = ModuleFinder.of(JARS.toArray(Path[]::new)).findAll().stream()
                .map(module -> module.descriptor())
                .filter(module -> module.name().startsWith("io.wakeline"))
                .toList();

        assertThat(own).hasSize(8).noneMatch(ModuleDescriptor::isAutomatic);
        assertThat(own)
                .flatMap(ModuleDescriptor::exports)
                .noneMatch(export -> export.source().contains("internal") && !export.isQualified());
    }

    @Test
    void theReadmesProgramRuns() throws IOException {
        db.run("create table orders (id int primary key); insert into orders values (1)");
        String program = Manual.blocks("java", "README.md").get(0).replace("\"cdc\"", "\"postgres\"");

        assertThat(run("QuickStart", program, block("", "deploying", 0)).out())
                .contains("load {id=1}", "public.orders {id=1}");
        assertThat(elsewhere.resolve("out/public.orders")).isDirectoryContaining("glob:**.avro");
    }

    @Test
    @Tag("slow")
    void recordsJsonAndTheJdbcSinkWork() throws IOException {
        db.run(
                "create table orders (id int primary key, more jsonb); insert into orders values (1, '{\"due\": \"2026-01-05\"}')");
        TestDatabase replica = TestServer.shared().newDatabase();
        String program = """
                public class Copy {
                    record More(java.time.LocalDate due) {}
                    record Order(int id, More more) {}

                    public static void main(String[] args) {
                        try (var pipeline = io.wakeline.cdc.extract.Pipeline.builder(java.nio.file.Path.of("data"))
                                .source(io.wakeline.cdc.postgres.PostgresSource.builder(args[0]).user("postgres").build())
                                .register("public.*")
                                .publish("copy", io.wakeline.cdc.jdbc.JdbcSink.builder("%s").user("postgres").build())
                                .publish("print", change -> System.out.println(change.after().as(Order.class)))
                                .start()) {
                            pipeline.awaitCaughtUp(java.time.Duration.ofMinutes(1));
                        }
                    }
                }""".formatted(replica.url());

        assertThat(run("Copy", program, block("", "deploying", 0).replace("cdc.avro", "cdc.jdbc"))
                        .out())
                .contains("Order[id=1, more=More[due=2026-01-05]]");
        assertThat(replica.values("select id from orders")).containsExactly("1");
    }

    private Programs.Run run(String name, String program, String descriptor) throws IOException {
        Path source = Files.writeString(elsewhere.resolve(name + ".java"), "package shop;\n" + program);
        Files.writeString(elsewhere.resolve("module-info.java"), descriptor);
        String path = JARS.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
        start(List.of(Programs.JAVA + "c", "-p", path, "-d", "classes", "module-info.java", source.toString()))
                .succeed();
        return start(List.of(
                        Programs.JAVA,
                        "-p",
                        path + File.pathSeparator + "classes",
                        "-m",
                        "shop/shop." + name,
                        db.url()))
                .succeed();
    }
}
