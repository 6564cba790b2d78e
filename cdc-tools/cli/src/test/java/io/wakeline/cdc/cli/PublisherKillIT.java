package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PublisherKillIT extends CommandFixture {
    private static final Pattern TOKEN =
            Pattern.compile("\\p{XDigit}{12}-\\p{XDigit}{10}-\\p{XDigit}{16}-\\p{XDigit}{8}");
    private static final Map<String, String> FORMATS =
            Map.of("avro", ".avro", "jsonl", ".jsonl", "xml", ".xml", "delimited", ".dat");

    private final TestBroker broker = TestBroker.shared();
    private final Random random = new Random(4);

    private String kafka(String prefix) {
        return "  events: {sink: {type: kafka, partitions: 3, topicPrefix: " + prefix
                + ", properties: {bootstrap.servers: '" + broker.address() + "'}}}\n";
    }

    private static String positionOf(ConsumerRecord<byte[], byte[]> record) {
        return new String(record.value(), 1, Position.TOKEN_LENGTH, US_ASCII);
    }

    /** The positions that a read_committed consumer sees, which must ascend for each key. */
    private List<String> drain(String prefix) {
        List<String> positions = new ArrayList<>();
        Map<String, String> lastOfKey = new HashMap<>();
        broker.drain(prefix, record -> {
            String before = lastOfKey.put(record.topic() + new String(record.key(), UTF_8), positionOf(record));
            assertThat(before == null || before.compareTo(positionOf(record)) < 0)
                    .isTrue();
            positions.add(positionOf(record));
        });
        Collections.sort(positions);
        return positions;
    }

    private List<String> inFiles(String format) throws IOException {
        List<String> positions = new ArrayList<>();
        for (Path file : files(format, FORMATS.get(format))) {
            String content = Files.readString(file, ISO_8859_1);
            assertThat(content.endsWith(Map.of("xml", "</changes>\n", "jsonl", "}\n", "delimited", "\r\n")
                            .getOrDefault(format, "")))
                    .isTrue();
            TOKEN.matcher(content).results().forEach(token -> positions.add(token.group()));
        }
        Collections.sort(positions);
        return positions;
    }

    @Test
    void twentyKillsAndTwoBrokerRestartsLeaveEachChangeOnceInKafkaAndInEveryFileFormat() throws Exception {
        Programs.Run traffic = startTraffic();
        configure("instances:\n" + kafka("kills.")
                + FORMATS.keySet().stream()
                        .map(format -> "  " + format + ": {sink: {type: file, format: " + format + ", directory: "
                                + format + ", rollInterval: 300ms}}\n")
                        .collect(Collectors.joining()));
        List<List<String>> afterKills = new ArrayList<>();
        for (int kill = 0; kill < 20; kill++) {
            Programs.Run run = cdc("run");
            await().atMost(PATIENCE).until(() -> run.error().contains("Running"));
            if (kill % 3 == 2) {
                int before = afterKills.get(kill - 1).size();
                await().atMost(PATIENCE).until(() -> drain("kills.").size() > before);
            }
            Thread.sleep(300 + random.nextInt(1500));
            if (kill == 8 || kill == 14) {
                broker.restart();
                Thread.sleep(1500);
            }
            assertThat(run.error()).doesNotContain("has stopped");
            run.kill();
            afterKills.add(drain("kills."));
        }
        stop(traffic);
        catchUp();

        List<String> logged = new ArrayList<>();
        extract(change -> logged.add(change.get("position").asText()));
        assertThat(drain("kills.").equals(logged)).isTrue();
        for (String format : FORMATS.keySet()) {
            assertThat(inFiles(format).equals(logged)).as(format).isTrue();
        }
        for (List<String> seen : afterKills) {
            assertThat(logged.subList(0, seen.size()).equals(seen))
                    .as("no gap after a kill")
                    .isTrue();
            assertThat(seen.isEmpty()
                            || seen.size() == logged.size()
                            || !logged.get(seen.size()).regionMatches(0, seen.get(seen.size() - 1), 0, 12))
                    .as("no part of a transaction after a kill")
                    .isTrue();
        }
        assertThat(afterKills.stream().map(List::size).distinct()).hasSizeGreaterThan(5);
    }

    @Test
    void inDirectModeKillsLoseAndDoubleNothing() throws Exception {
        Programs.Run traffic = startTraffic();
        configure(
                "direct: true\ninstances: {lines: {include: [public.pgbench_history], sink: {type: file, format: jsonl, directory: out, rollInterval: 100ms}}}");
        for (int kill = 0; kill < 6; kill++) {
            Programs.Run run = cdc("run");
            Thread.sleep(1000 + random.nextInt(1500));
            run.kill();
        }
        stop(traffic);
        catchUp();

        List<Long> ids = new ArrayList<>();
        for (Path file : files("out", ".jsonl")) {
            for (String line : Files.readAllLines(file)) {
                Optional.of(JSON.readTree(line).at("/after/hid"))
                        .filter(JsonNode::isNumber)
                        .ifPresent(id -> ids.add(id.asLong()));
            }
        }
        assertThat(ids.stream().sorted().map(String::valueOf).toList())
                .isEqualTo(db.values("select hid from pgbench_history order by hid"));
        assertThat(files("data", ".seg")).isEmpty();
        cdc("drop").succeed();
        assertThat(db.slots()).isEmpty();
    }
}
