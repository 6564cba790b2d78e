package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.micrometer.WakelineMetrics;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Serves the status page at {@code /}, {@code /metrics} for Prometheus, and {@code /health}: 200 with no alarm, else 503. */
final class MetricsServer implements AutoCloseable {
    private static final String TEXT = "text/plain; version=0.0.4";
    private static final String ONLY_OWN_FILES =
            "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:";
    private final HttpServer server;

    /** A client that stalls holds a thread until it is dropped, so each has its own. The limit on connections bounds them. */
    private final ExecutorService threads = Executors.newCachedThreadPool();

    MetricsServer(InetSocketAddress address, Monitor monitor) {
        System.setProperty("sun.net.httpserver.maxReqTime", "5");
        System.setProperty("sun.net.httpserver.maxRspTime", "5");
        System.setProperty("jdk.httpserver.maxConnections", "256");
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new WakelineMetrics(monitor).bindTo(registry);
        try {
            server = HttpServer.create(address, 0);
        } catch (IOException failure) {
            throw WakelineException.cannot("serve metrics on " + address, failure);
        }
        StatusPage page = new StatusPage();
        monitor.onSnapshot(page::observe);
        server.createContext("/", exchange -> {
            switch (exchange.getRequestURI().getPath()) {
                case "/" ->
                    answer(
                            exchange,
                            200,
                            "text/html",
                            page.render(monitor.snapshot()).toString());
                case "/status.css" -> answer(exchange, 200, "text/css", resource("status.css"));
                case "/status.js" -> answer(exchange, 200, "text/javascript", resource("status.js"));
                default -> answer(exchange, 404, TEXT, "The pages are /, /metrics and /health\n");
            }
        });
        server.createContext("/metrics", exchange -> answer(exchange, 200, TEXT, registry.scrape()));
        server.createContext("/health", exchange -> {
            List<String> alarms = monitor.snapshot().alarms().stream()
                    .map(alarm -> alarm.kind().name())
                    .distinct()
                    .toList();
            answer(
                    exchange,
                    alarms.isEmpty() ? 200 : 503,
                    TEXT,
                    (alarms.isEmpty() ? "ok" : String.join("\n", alarms)) + "\n");
        });
        server.setExecutor(threads);
        server.start();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private static String resource(String name) throws IOException {
        return Resources.toString(Resources.getResource(MetricsServer.class, name), UTF_8);
    }

    private static void answer(HttpExchange exchange, int status, String type, String text) throws IOException {
        try (exchange) {
            byte[] body = text.getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", type + "; charset=utf-8");
            exchange.getResponseHeaders().set("Content-Security-Policy", ONLY_OWN_FILES);
            exchange.getResponseHeaders().set("Cache-Control", "no-store");
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
