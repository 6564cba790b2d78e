package io.wakeline.cdc.cli;

import static io.wakeline.cdc.cli.Figures.count;
import static io.wakeline.cdc.cli.Figures.size;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Alarm;
import io.wakeline.cdc.extract.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** The status page. The server renders all of it, and its script only fetches it again. */
final class StatusPage {
    /** A longer list is cut, so that the page stays small with thousands of tables. */
    private static final int MAX_ITEMS = 20;

    private static final int MAX_TABLES = 10;

    private final Trends trends = new Trends();

    void observe(Snapshot snapshot) {
        trends.add(snapshot);
    }

    Html render(Snapshot snapshot) {
        observe(snapshot);
        int alarms = snapshot.alarms().size();
        String summary = alarms == 0 ? "No alarms" : alarms == 1 ? "1 alarm" : count(alarms) + " alarms";
        return Html.of(
                """
                <!doctype html>
                <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
                <title>%s · Wakeline</title><link rel="icon" href="data:,"><link rel="stylesheet" href="status.css">
                <script src="status.js" defer></script></head>
                <body><p id="lost" role="alert" hidden>Wakeline does not answer. These figures are out of date.</p>
                <main><header><h1>Wakeline</h1><span class="badge %s">%s</span><small>as of %s</small></header>
                %s
                <div class="flow"><section><h2>Source</h2>%s</section>%s<section><h2>Instances</h2>%s</section></div>
                %s
                %s
                </main></body></html>
                """,
                summary,
                alarms == 0 ? "good" : "bad",
                summary,
                snapshot.taken().truncatedTo(ChronoUnit.SECONDS),
                alarms(snapshot.alarms()),
                source(snapshot),
                snapshot.logger().map(log -> log(log, snapshot)).orElse(Html.NONE),
                snapshot.instances().isEmpty()
                        ? Html.of("<article><p>None has started.</p></article>")
                        : Html.join(snapshot.instances().stream().map(instance -> instance(instance, snapshot))),
                loads(snapshot),
                tables(snapshot));
    }

    /** Alarms of single tables come last, so that thousands of them hide no other. */
    private static Html alarms(List<Alarm> alarms) {
        return list(
                "Alarms",
                alarms.stream()
                        .sorted(Comparator.comparing(alarm -> alarm.kind() == Alarm.Kind.TABLE))
                        .toList(),
                alarm -> Html.of(
                        "<article class=\"alarm\"><h3>%s</h3><p>%s</p><p class=\"remedy\">%s</p></article>",
                        alarm.kind(), alarm.message(), remedy(alarm)));
    }

    private static String remedy(Alarm alarm) {
        return switch (alarm.kind()) {
            case LOGGER_STOPPED ->
                "Start the logger with cdc run. If it is gone for good, run cdc drop to free the source's WAL.";
            case LOGGER_FAILED -> "Fix the cause that the message names, and start the logger again.";
            case LOGGER_PAUSED ->
                "Free disk space, or drop the instance that holds the log back. Capture then resumes by itself.";
            case LOGGER_LAG ->
                "Wait if the source has just committed a large transaction. Otherwise check the log's disk and the source's synchronous standby.";
            case SOURCE_SILENT -> "Check the database server and the network. Wakeline reconnects by itself.";
            case SOURCE_RETENTION -> "End any long transaction at the source, and check that capture keeps up.";
            case TABLE -> "Follow the message. If it names no step, wait for the table's load.";
            case INSTANCE_FAILED ->
                "If you still want this instance, fix the cause and run: " + Remedies.restart(alarm.subject());
            case INSTANCE_LAG ->
                "Check the instance's target, and in direct mode the source. If the instance runs on a schedule, raise its lagThreshold.";
        };
    }

    private static Html source(Snapshot snapshot) {
        return snapshot.source()
                .map(source -> Html.of(
                        "<article><dl>%s%s</dl></article>",
                        fact(
                                "Last heard",
                                source.lastContact().equals(Instant.EPOCH)
                                        ? "never"
                                        : Figures.time(Duration.between(source.lastContact(), snapshot.taken()))
                                                + " ago"),
                        fact(
                                "WAL retained",
                                source.retainedBytes().isPresent()
                                        ? size(source.retainedBytes().getAsLong())
                                        : "unknown")))
                .orElse(Html.of("<article><p>This process has no figures of the source.</p></article>"));
    }

    private Html log(Snapshot.Log log, Snapshot snapshot) {
        return Html.of(
                "<section><h2>Log</h2>%s</section>",
                stage(
                        "Logger",
                        Trends.LOGGER,
                        log.activity(),
                        snapshot,
                        Stream.of(
                                fact("Transactions", count(log.lastTransaction())),
                                fact("Log size", size(log.bytes())),
                                log.rowStoreBytes() > 0 ? fact("Row store", size(log.rowStoreBytes())) : Html.NONE,
                                fact("Disk free", size(log.freeBytes())))));
    }

    private Html instance(Snapshot.Instance instance, Snapshot snapshot) {
        return stage(
                instance.name(),
                instance.name(),
                instance.activity(),
                snapshot,
                snapshot.logger().stream()
                        .map(log -> fact("Transactions behind", count(instance.transactionsBehind()))));
    }

    private Html stage(String title, String name, Snapshot.Activity activity, Snapshot snapshot, Stream<Html> facts) {
        String tone = switch (activity.state()) {
            case STREAMING, RUNNING, LOADING -> "good";
            case FAILED, DEAD -> "bad";
            case PAUSED, RECONNECTING, RETRYING, STOPPED -> "warn";
            case STARTING, STANDBY, UNKNOWN -> "";
        };
        return Html.of(
                "<article><h3>%s <span class=\"badge %s\">%s</span></h3><dl>%s%s</dl><div class=\"charts\">%s%s</div>%s</article>",
                title,
                tone,
                Figures.state(activity),
                fact("Changes since start", count(activity.changes())),
                Html.join(facts),
                trends.lagChart(name, snapshot.taken()),
                trends.rateChart(name, snapshot.taken()),
                activity.lastError()
                        .filter(error -> tone.equals("warn"))
                        .map(error -> Html.of("<p>%s</p>", error))
                        .orElse(Html.NONE));
    }

    private static Html loads(Snapshot snapshot) {
        return list(
                "Loads",
                activities(snapshot)
                        .flatMap(activity -> activity.loads().stream())
                        .toList(),
                load -> Html.of(
                        "<article><h3>%s%s</h3>%s<p>%s%s rows%s, because %s.%s</p></article>",
                        load.bounds().isEmpty() ? "" : "A partition of ",
                        load.table(),
                        load.estimate().isPresent()
                                ? Html.of(
                                        "<progress value=\"%s\" max=\"%s\"></progress>",
                                        load.rows(), load.estimate().getAsLong())
                                : Html.NONE,
                        count(load.rows()),
                        load.estimate().isPresent()
                                ? " of about " + count(load.estimate().getAsLong())
                                : "",
                        load.consumers().isEmpty() ? "" : " for " + String.join(", ", load.consumers()),
                        load.cause(),
                        load.waiting().isEmpty() ? "" : " It waits: " + load.waiting()));
    }

    private static Html tables(Snapshot snapshot) {
        Map<TableName, Map<Operation, Long>> counts =
                activities(snapshot).findFirst().map(Snapshot.Activity::counts).orElse(Map.of());
        if (snapshot.logger().isEmpty() || counts.isEmpty()) {
            return Html.NONE;
        }
        Comparator<Map.Entry<TableName, Map<Operation, Long>>> byChanges = Comparator.comparingLong(table ->
                table.getValue().values().stream().mapToLong(Long::longValue).sum());
        List<Operation> shown = List.of(Operation.LOAD, Operation.INSERT, Operation.UPDATE, Operation.DELETE);
        return Html.of(
                "<section><h2>Busiest tables, of %s with changes since the start</h2><article><table><tr><th>table%s%s</table></article></section>",
                count(counts.size()),
                Html.join(shown.stream().map(operation -> Html.of("<th>%s", operation))),
                Html.join(counts.entrySet().stream().collect(Comparators.greatest(MAX_TABLES, byChanges)).stream()
                        .map(table -> Html.of(
                                "<tr><td>%s%s",
                                table.getKey(),
                                Html.join(shown.stream()
                                        .map(operation -> Html.of(
                                                "<td>%s", count(table.getValue().getOrDefault(operation, 0L)))))))));
    }

    private static Stream<Snapshot.Activity> activities(Snapshot snapshot) {
        return Stream.concat(
                snapshot.logger().stream().map(Snapshot.Log::activity),
                snapshot.instances().stream().map(Snapshot.Instance::activity));
    }

    private static <T> Html list(String title, List<T> items, Function<T, Html> item) {
        return items.isEmpty()
                ? Html.NONE
                : Html.of(
                        "<section><h2>%s</h2>%s%s</section>",
                        title,
                        Html.join(items.stream().limit(MAX_ITEMS).map(item)),
                        items.size() > MAX_ITEMS
                                ? Html.of(
                                        "<p>And %s more, which cdc status lists.</p>", count(items.size() - MAX_ITEMS))
                                : Html.NONE);
    }

    private static Html fact(String name, String value) {
        return Html.of("<dt>%s</dt><dd>%s</dd>", name, value);
    }
}
