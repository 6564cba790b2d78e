package io.wakeline.cdc.kafka;

import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A real schema registry, Apicurio's, on loopback. */
final class TestRegistry implements AutoCloseable {
    private final int port = Programs.freePort();
    private final Programs.Run process;

    TestRegistry(Path folder) throws IOException {
        Optional<Path> runner = DurableFiles.list(Path.of("target/registry").toAbsolutePath()).stream()
                .filter(file -> file.toString().endsWith("runner.jar"))
                .findFirst();
        Programs.require("the registry of -Pregistry", Boolean.toString(runner.isPresent()));
        process = Programs.start(
                folder,
                List.of(
                        Programs.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-Dquarkus.http.host=127.0.0.1",
                        "-Dquarkus.http.port=" + port,
                        "-jar",
                        runner.orElseThrow().toString()));
    }

    String url() {
        return "http://127.0.0.1:" + port + "/apis/ccompat/v6/";
    }

    @Override
    public void close() {
        process.kill();
    }
}
