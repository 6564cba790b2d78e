package io.wakeline.cdc.examples;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Suppliers;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.opensearch.common.settings.Settings;
import org.opensearch.env.Environment;
import org.opensearch.http.HttpServerTransport;
import org.opensearch.node.Node;
import org.opensearch.transport.Netty4Plugin;

/** One real OpenSearch node on loopback, for all tests of a JVM. */
final class TestOpenSearch {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP = HttpClient.newHttpClient();
    private static final Supplier<URI> ADDRESS = Suppliers.memoize(TestOpenSearch::start);

    private TestOpenSearch() {}

    static URI address() {
        return ADDRESS.get();
    }

    /** The documents that a search finds once the index is refreshed. None if there is no such alias. */
    static List<Map<String, Object>> documents(String alias) throws IOException, InterruptedException {
        post(alias + "/_refresh");
        return post(alias + "/_search?size=10000").findValues("_source").stream()
                .map(source -> JSON.convertValue(source, new TypeReference<Map<String, Object>>() {}))
                .toList();
    }

    static JsonNode post(String path) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(address().resolve(path))
                .POST(HttpRequest.BodyPublishers.noBody())
                .build();
        return JSON.readTree(
                HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body());
    }

    private static URI start() {
        try {
            System.setProperty("opensearch.set.netty.runtime.available.processors", "false");
            Settings settings = Settings.builder()
                    .put(
                            "path.home",
                            Files.createTempDirectory(Files.createDirectories(Path.of("target")), "opensearch")
                                    .toAbsolutePath())
                    .put("node.name", "test")
                    .put("network.host", "127.0.0.1")
                    .put("http.port", 0)
                    .put("transport.port", 0)
                    .put("discovery.type", "single-node")
                    .put("cluster.routing.allocation.disk.threshold_enabled", false)
                    .build();
            Node node = new Node(new Environment(settings, null), List.of(Netty4Plugin.class), true) {}.start();
            return URI.create("http://"
                    + node.injector()
                            .getInstance(HttpServerTransport.class)
                            .boundAddress()
                            .publishAddress() + "/");
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }
}
