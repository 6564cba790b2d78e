package io.wakeline.cdc.cli;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** Headless Chromium, driven through ChromeDriver's HTTP protocol. It can reach only loopback. */
final class Browser implements AutoCloseable {
    private final HttpClient http = HttpClient.newHttpClient();
    private final Programs.Run driver;
    private String address;

    Browser(Path folder) throws IOException {
        Programs.require("chromium with chromium-driver", "chromedriver --version");
        int port = Programs.freePort();
        driver = Programs.start(folder, List.of("chromedriver", "--port=" + port));
        address = "http://127.0.0.1:" + port;
        await().ignoreExceptions()
                .until(() -> call("GET", "/status", Map.of()).get("ready").asBoolean());
        List<String> options = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--hide-scrollbars",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + Files.createTempDirectory(folder, "browser")));
        if (System.getProperty("user.name").equals("root")) {
            options.add("--no-sandbox");
        }
        address += "/session/"
                + call(
                                "POST",
                                "/session",
                                Map.of(
                                        "capabilities",
                                        Map.of("alwaysMatch", Map.of("goog:chromeOptions", Map.of("args", options)))))
                        .get("sessionId")
                        .asText();
    }

    void open(String url) throws IOException {
        call("POST", "/url", Map.of("url", url));
    }

    String evaluate(String expression) throws IOException {
        return call("POST", "/execute/sync", Map.of("script", "return String(" + expression + ")", "args", List.of()))
                .asText();
    }

    /** Sets the viewport to this width and to the page's height, and saves a picture of it. */
    void screenshot(int width, Path file) throws IOException {
        resize(width, 400);
        resize(width, Integer.parseInt(evaluate("document.documentElement.scrollHeight")));
        Files.write(
                file,
                Base64.getDecoder().decode(call("GET", "/screenshot", Map.of()).asText()));
    }

    @Override
    public void close() throws IOException {
        try {
            call("DELETE", "", Map.of());
        } finally {
            driver.kill();
        }
    }

    private void resize(int width, int height) throws IOException {
        call(
                "POST",
                "/goog/cdp/execute",
                Map.of(
                        "cmd",
                        "Emulation.setDeviceMetricsOverride",
                        "params",
                        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false)));
    }

    private JsonNode call(String method, String path, Map<String, ?> body) throws IOException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(address + path))
                .method(
                        method,
                        method.equals("POST")
                                ? HttpRequest.BodyPublishers.ofString(CommandFixture.JSON.writeValueAsString(body))
                                : HttpRequest.BodyPublishers.noBody())
                .build();
        HttpResponse<String> response =
                http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
        if (response.statusCode() != 200) {
            throw new IOException(response.body());
        }
        return CommandFixture.JSON.readTree(response.body()).get("value");
    }
}
