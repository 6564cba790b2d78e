package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.Problem;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The tables that the server would not publish. Each is refused for a minute, so that the others go on, and is then
 * tried again. It outlives sessions.
 */
final class Setbacks {
    private static final Duration PAUSE = Duration.ofMinutes(1);

    private record Setback(Problem problem, Deadline until) {}

    private final Map<TableName, Setback> tables = new ConcurrentHashMap<>();

    void add(TableName table, String finding) {
        tables.put(
                table,
                new Setback(
                        Problem.of("Table " + table + " " + finding + " It is tried again every minute"),
                        Deadline.after(PAUSE)));
    }

    Optional<Problem> of(TableName table) {
        return Optional.ofNullable(tables.computeIfPresent(
                        table, (name, setback) -> setback.until().passed() ? null : setback))
                .map(Setback::problem);
    }
}
