package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Finds and undoes mistakes with the manual's commands, and with each database's own client. */
class UndoIT extends CommandFixture {
    private static final String SHOP = """
            create table orders (id int generated always as identity primary key, total numeric, note text);
            create table lines (order_id int references orders on delete cascade, n int, primary key (order_id, n));
            alter table orders replica identity full;
            insert into orders (total, note) select n, md5(n::text) from generate_series(1, %s) n;
            insert into lines select id, 1 from orders""";

    private static final String CHECKSUM =
            "select (select md5(string_agg(md5(o::text), '' order by id)) from orders o) || (select count(*) || '/' || sum(order_id) from lines)";

    private List<JsonNode> lines(Programs.Run run) throws IOException {
        return JSON.readerFor(JsonNode.class)
                .<JsonNode>readValues(run.succeed().out())
                .readAll();
    }

    private void psql(Path script) {
        Programs.require("psql", "psql --version");
        shell("psql -X -h 127.0.0.1 -p " + db.port() + " -U postgres -v ON_ERROR_STOP=1 -f '" + script + "' "
                        + db.name())
                .succeed();
    }

    @Test
    void theManualFindsAndUndoesACascadingDelete() throws IOException {
        db.run(SHOP.formatted(1200));
        configure("");
        catchUp();
        db.run("update orders set total = 0 where id = 1");
        String before = db.value(CHECKSUM);
        String from = Instant.now().toString();
        db.run("delete from orders");
        catchUp();

        String found = shell(block("sh", "undo", 0).replace("2026-01-05T10:00:00Z", from))
                .succeed()
                .out();
        String varying = "(?<=\"position\":|\"transaction\":|\"committedAt\":|\"sourceId\":)[^,]*";
        assertThat(found.replaceAll(varying, ""))
                .isEqualTo(block("json", "undo", 0).replaceAll(varying, "").strip() + "\n");
        String number = JSON.readTree(found).get("transaction").asText();
        assertThat(shell(block("sh", "undo", 1).replace("17", number))
                        .succeed()
                        .out()
                        .lines())
                .hasSize(2400);
        psql(folder.resolve("undo.sql"));
        assertThat(db.value(CHECKSUM)).isEqualTo(before);
    }

    @Test
    @Tag("slow")
    void theRangeEndsAtAPositionOrATimeAndMistakesAreNamed() throws IOException {
        db.run("create table t (id int primary key, v int)");
        configure("");
        catchUp();
        db.run(
                "insert into t values (1), (2)",
                "update t set v = 1 where id = 1; delete from t where id = 2",
                "delete from t");
        catchUp();

        Programs.Run listing = cdc("transactions");
        List<JsonNode> all = lines(listing);
        assertThat(listing.error()).contains("The logger is not running");
        assertThat(all)
                .map(line -> line.at("/tables/public.t").toString())
                .containsExactly("{\"insert\":2}", "{\"update\":1,\"delete\":1}", "{\"delete\":1}");
        assertThat(lines(cdc(
                        "transactions",
                        "--from",
                        all.get(0).get("position").asText(),
                        "--to",
                        all.get(1).get("committedAt").asText())))
                .containsExactly(all.get(1));
        JsonNode update = lines(cdc("extract", "--op", "UPDATE")).get(0);
        assertThat(lines(cdc("extract", "--to", update.get("position").asText())))
                .map(line -> line.get("op").asText())
                .containsExactly("insert", "insert", "update");

        Programs.Run refused =
                cdc("undo", "--transaction", update.get("transaction").asText());
        assertThat(refused.status()).isOne();
        assertThat(refused.out()).isEmpty();
        assertThat(refused.error()).contains("lacks the whole old rows of public.t", "REPLICA IDENTITY FULL");
        for (List<String> wrong : List.of(
                List.of("--to", "noon"), List.of("--op", "upsert"), List.of("--follow", "--transaction", "1"))) {
            assertThat(cdc("extract", wrong.toArray(String[]::new)).status())
                    .as("%s", wrong)
                    .isEqualTo(2);
        }
    }

    @Test
    @Tag("slow")
    void aMassUpdateLargerThanTheHeapIsUndone() throws IOException {
        db.run(SHOP.formatted(400_000));
        configure("initialLoad: false");
        catchUp();
        String before = db.value(CHECKSUM);
        db.run("update orders set total = 0, note = repeat(note, 4)");
        catchUp();

        heap = "-Xmx48m";
        JsonNode update = lines(cdc("transactions")).get(0);
        assertThat(update.get("rows").asInt()).isEqualTo(400_000);
        psql(cdc("undo", "--transaction", update.get("transaction").asText())
                .succeed()
                .outFile());
        assertThat(db.value(CHECKSUM)).isEqualTo(before);
    }
}
