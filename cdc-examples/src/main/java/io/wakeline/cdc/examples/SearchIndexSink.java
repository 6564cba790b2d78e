package io.wakeline.cdc.examples;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Keeps one table in OpenSearch, under an alias. A load fills another index, which then takes the alias. */
public final class SearchIndexSink implements TableSink.Staging {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String REMOVE = ", {\"remove_index\": {\"index\": \"%s\"}}";
    private static final String MOVE = """
            {"actions": [{"remove": {"index": "%1$s", "alias": "*"}}, {"add": {"index": "%1$s", "alias": "%2$s"}}%3$s]}""";

    private final HttpClient http = HttpClient.newHttpClient();
    private final JsonEncoder encoder = new JsonEncoder();
    private final URI server;
    private final String alias;
    private String checkpoint = "";

    public SearchIndexSink(URI server, String alias) {
        this.server = server;
        this.alias = alias;
    }

    @Override
    public Checkpoint open(SinkContext context) {
        checkpoint = "wakeline-checkpoints/_doc/" + context.key();
        return Checkpoint.parse(call("GET", checkpoint, "").at("/_source/text").asText("start"));
    }

    @Override
    public void apply(TableBatch batch) {
        StringBuilder bulk = new StringBuilder();
        batch.deletedKeys().forEach(key -> bulk.append(action("delete", key)));
        batch.rows().forEach((key, row) -> bulk.append(action("index", key) + encoder.toText(row) + "\n"));
        JsonNode answer = call("POST", aliasOf(batch.table().hidden()) + "/_bulk?require_alias", bulk.toString());
        if (answer.findValuesAsText("status").stream().anyMatch(status -> status.matches("429|5.."))) {
            throw new RetryableException("OpenSearch is busy.");
        } else if (answer.path("errors").asBoolean()) {
            throw new IllegalArgumentException("OpenSearch refused a document: " + answer.findValue("error"));
        }
    }

    @Override
    public void clear(TableCopy table) {
        move(
                aliasOf(table.hidden()),
                call("PUT", alias + "-" + UUID.randomUUID(), "").path("index").asText());
    }

    @Override
    public void commit(Checkpoint reached) {
        call("PUT", checkpoint, "{\"text\": \"" + reached + "\"}");
    }

    @Override
    public void show(TableCopy hidden, Bounds rows) {
        for (String index : indexesOf(aliasOf(true))) {
            call("POST", index + "/_refresh", "");
            move(alias, index);
        }
    }

    @Override
    public void discardHidden(TableName table) {
        indexesOf(aliasOf(true)).forEach(index -> call("DELETE", index, ""));
    }

    /** Makes this the index's only alias, and deletes the index that had it, in one step. */
    private void move(String name, String index) {
        List<String> removals = indexesOf(name).stream().map(REMOVE::formatted).toList();
        call("POST", "_aliases", MOVE.formatted(index, name, String.join("", removals)));
    }

    private List<String> indexesOf(String name) {
        return call("GET", "_cat/aliases/" + name + "?format=json", "").findValuesAsText("index");
    }

    private String aliasOf(boolean hidden) {
        return hidden ? alias + "-hidden" : alias;
    }

    private String action(String verb, Row key) {
        return JSON.valueToTree(Map.of(verb, Map.of("_id", encoder.toText(key)))) + "\n";
    }

    private JsonNode call(String method, String path, String body) {
        var request = HttpRequest.newBuilder(server.resolve(path)).timeout(Duration.ofMinutes(1));
        request.header("Content-Type", "application/json").method(method, HttpRequest.BodyPublishers.ofString(body));
        try {
            var response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() >= 400 && !(method.equals("GET") && response.statusCode() == 404)) {
                throw new RetryableException("OpenSearch answered " + response.statusCode() + " to " + path + ".");
            }
            return JSON.readTree(response.body());
        } catch (IOException | InterruptedException lost) {
            throw new RetryableException("OpenSearch is out of reach.", lost);
        }
    }
}
