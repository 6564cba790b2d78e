package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class KillIT extends CommandFixture {

    @Test
    void twentyKillsAndAServerCrashLoseAndDoubleNothing() throws Exception {
        scale = 5;
        Programs.Run load = startTraffic();
        configure(LAKE);
        Random random = new Random(20);
        ChangeLog log = ChangeLog.open(folder.resolve("data"));
        int duringLoad = 0;

        for (int kill = 0; kill < 20; kill++) {
            Programs.Run run = cdc("run");
            if (kill < 4) {
                await().atMost(PATIENCE)
                        .pollInterval(Duration.ofMillis(10))
                        .until(() -> run.error().contains("Loading"));
            }
            Thread.sleep(kill < 4 ? 100 + random.nextInt(400) : 300 + random.nextInt(2200));
            if (kill == 12) {
                // A start that cannot reach its source fails.
                await().atMost(PATIENCE).until(() -> run.error().contains("Running"));
                TestServer.shared().crash();
                load = startTraffic();
                Thread.sleep(2000);
            }
            assertThat(run.process().isAlive()).as(run::error).isTrue();
            run.kill();
            duringLoad += log.state().stream()
                                    .flatMap(state -> state.tables().stream())
                                    .filter(table -> table.load().isEmpty())
                                    .count()
                            < KEYS.size()
                    ? 1
                    : 0;
        }
        stop(load);
        catchUp();

        assertThat(duringLoad).isBetween(2, 15);
        List<String> positions = replayAndCompare();
        List<String> inFiles = new ArrayList<>();
        readAvro(record -> inFiles.add(record.get("INFA_SEQUENCE").toString()));
        Collections.sort(inFiles);
        assertThat(inFiles.equals(positions))
                .as("%d changes in the files, %d in the log", inFiles.size(), positions.size())
                .isTrue();
    }

    /** Each change must find exactly the row that it says was there, so one that is doubled or lost cannot hide. */
    private List<String> replayAndCompare() throws IOException {
        Map<String, Map<Long, String>> tables = new HashMap<>();
        List<String> positions = new ArrayList<>();
        extract(change -> {
            String table = change.get("table").asText().replace("public.", "");
            JsonNode after = change.get("after");
            String before = tables.computeIfAbsent(table, name -> new TreeMap<>())
                    .put(after.get(KEYS.get(table)).asLong(), after.toString());
            assertThat(String.valueOf(before)).isEqualTo(change.get("before").toString());
            positions.add(change.get("position").asText());
        });
        KEYS.forEach((table, key) -> {
            List<String> rows = db.values("select row_to_json(t) from " + table + " t order by " + key);
            assertThat(List.copyOf(tables.get(table).values()).equals(rows))
                    .as(table)
                    .isTrue();
        });
        assertThat(tables.get("pgbench_history")).hasSizeGreaterThan(1000);
        return positions;
    }
}
