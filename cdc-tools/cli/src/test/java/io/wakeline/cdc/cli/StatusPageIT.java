package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.Resources;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The screenshots are left in {@code target}. The manual's is a copy of {@code status-wide.png}. */
@Tag("slow")
class StatusPageIT extends CommandFixture {
    private static final String MARKUP = "<img src=x onerror=document.title='hacked'>";
    private static final String VALUE = "a value of a row";

    private final int port = Programs.freePort();
    private final String url = "http://127.0.0.1:" + port + "/";

    private String get(String path) throws IOException {
        return Resources.toString(URI.create(url + path).toURL(), UTF_8);
    }

    private Programs.Run run(String rest) throws IOException {
        configure("metrics: {port: " + port + "}\n" + rest);
        Path file = folder.resolve("cdc.yaml");
        Files.writeString(
                file, Files.readString(file).replace("user: postgres", "user: postgres, password: " + SECRET));
        return cdc("run");
    }

    private void awaitPage(String... texts) {
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(get("")).contains(texts));
    }

    /** A slow load, an instance that stops on a value, and two that have yet to commit. */
    private Programs.Run runShop() throws IOException {
        db.run(
                "create table orders (id int primary key, note text)",
                "create table products (id int primary key); insert into products select generate_series(1, 200000); analyze products");
        Programs.Run run = run("""
                loadRate: 2000
                chunkRows: 1000
                monitor: {interval: 1s, lag: 3s}
                instances:
                  lake: {sink: {type: file, format: avro, directory: out, rollInterval: 1s}}
                  nightly: {lagThreshold: 26h, sink: {type: file, format: jsonl, directory: lines, rollInterval: 1h}}
                  partner: {include: [public.orders], sink: {type: file, format: xml, directory: xml}}
                """);
        awaitPage("<progress");
        db.run("insert into orders values (0, '" + VALUE + "' || chr(1))");
        awaitPage("INSTANCE_FAILED", "Instance partner is ", "transactions behind");
        return run;
    }

    @Test
    void itShowsEachStageRefreshesItselfFitsAPhoneAndNoticesTheEndOfTheProcess() throws IOException {
        Programs.Run run = runShop();
        try (Browser browser = new Browser(elsewhere)) {
            browser.open(url);
            await().atMost(PATIENCE).pollInterval(Duration.ofMillis(300)).until(() -> {
                db.run("insert into orders select max(id) + generate_series(1, (random() * 900)::int) from orders");
                return Integer.parseInt(browser.evaluate("document.querySelector('polyline').points.length")) > 25;
            });
            assertThat(browser.evaluate("document.body.innerText"))
                    .contains("WAL retained", "Disk free", "of about 200,000 rows", "cdc restart", "--instance partner")
                    .doesNotContain("Instance nightly is", "does not answer");
            // A selection pauses the refresh, so the picture keeps the path that replaces the temporary one.
            browser.evaluate(
                    "(document.querySelector('main').innerHTML = document.querySelector('main').innerHTML.replaceAll('"
                            + folder + "', '/etc/wakeline'),"
                            + " getSelection().selectAllChildren(document.getElementById('lost')))");
            browser.screenshot(1100, Path.of("target/status-wide.png"));
            browser.evaluate("getSelection().removeAllRanges()");

            db.run("create table \"" + MARKUP + "\" (id int)");
            await().atMost(PATIENCE)
                    .until(() -> browser.evaluate("document.body.innerText").contains(MARKUP));
            assertThat(browser.evaluate("document.images.length")).isEqualTo("0");
            assertThat(get("")).doesNotContain(MARKUP, VALUE, SECRET);
            assertThat(browser.evaluate("performance.getEntriesByType('resource').map(each => each.name).join(' ')")
                            .split(" ", -1))
                    .allMatch(loaded -> loaded.startsWith(url));
            browser.screenshot(360, Path.of("target/status-phone.png"));
            assertThat(browser.evaluate("document.documentElement.scrollWidth")).isEqualTo("360");

            run.kill();
            await().until(() -> browser.evaluate("document.body.innerText").contains("does not answer"));
            browser.screenshot(1100, Path.of("target/status-lost.png"));
            cdc("run");
            await().atMost(PATIENCE)
                    .until(() -> !browser.evaluate("document.body.innerText").contains("does not answer"));
        }
    }

    @Test
    void itStaysSmallWithFiveThousandTables() throws IOException {
        for (int first = 0; first < 5000; first += 500) {
            db.run(IntStream.range(first, first + 500)
                    .mapToObj("create table t%1$s (id int primary key); insert into t%1$s values (1);"::formatted)
                    .collect(Collectors.joining()));
        }
        run("");
        awaitPage("Busiest tables, of 5,000", "No alarms");
        assertThat(get("")).hasSizeLessThan(20_000);
    }

    @Test
    void theGrafanaDashboardQueriesOnlyMetersAndLabelsThatAreServed() throws IOException {
        runShop();
        List<JsonNode> queries = JSON.readTree(
                        Path.of("src/distribution/share/grafana-dashboard.json").toFile())
                .findParents("expr");
        assertThat(queries).hasSizeGreaterThan(10);
        await().untilAsserted(() -> {
            String served = get("metrics");
            for (JsonNode query : queries) {
                String expression = query.get("expr").asText();
                assertThat(matches("\\w+(?=\\{)", expression))
                        .isNotEmpty()
                        .allSatisfy(meter -> assertThat(matches("(?m)^" + meter + "[{ ].*", served))
                                .as(expression)
                                .anySatisfy(series -> assertThat(series)
                                        .contains(meter)
                                        .containsPattern(
                                                matches(
                                                                "(?<=\\{\\{)\\w+",
                                                                query.get("legendFormat")
                                                                        .asText())
                                                        .stream()
                                                        .map(label -> "(?=.*[{,]" + label + "=)")
                                                        .collect(Collectors.joining()))
                                        .containsPattern(
                                                String.join(".*", matches("(?<=, )\\w+=\"\\w+\"", expression)))));
            }
        });
    }

    private static List<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .toList();
    }
}
