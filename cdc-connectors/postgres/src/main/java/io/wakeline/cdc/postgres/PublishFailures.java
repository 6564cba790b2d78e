package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.Problem;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The tables that could not be added to the publication. Each is refused for a minute, so that other tables continue,
 * and is then retried. This object outlives sessions.
 */
final class PublishFailures {
    private static final Duration PAUSE = Duration.ofMinutes(1);

    private record Refusal(Problem problem, Deadline until) {}

    private final Map<TableName, Refusal> tables = new ConcurrentHashMap<>();

    void add(TableName table, String finding) {
        tables.put(
                table,
                new Refusal(
                        Problem.of("Table " + table + " " + finding + " It is tried again every minute"),
                        Deadline.after(PAUSE)));
    }

    Optional<Problem> of(TableName table) {
        return Optional.ofNullable(tables.computeIfPresent(
                        table, (name, refusal) -> refusal.until().passed() ? null : refusal))
                .map(Refusal::problem);
    }
}
