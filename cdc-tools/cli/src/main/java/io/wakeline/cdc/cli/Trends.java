package io.wakeline.cdc.cli;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.extract.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Collectors;

/** Each stage's lag and rate over the last minutes, and their charts. Any thread may use it. */
final class Trends {
    static final Duration SPAN = Duration.ofMinutes(10);

    /** The stage name of the logger, which no instance can have. */
    static final String LOGGER = "";

    private static final int WIDTH = 300;
    private static final int HEIGHT = 40;
    private static final Duration MIN_STEP = Duration.ofSeconds(1);

    private record Point(Instant time, long changes, long rate, Optional<Duration> lag) {}

    private final Map<String, Deque<Point>> stages = new HashMap<>();

    synchronized void add(Snapshot snapshot) {
        snapshot.logger()
                .ifPresent(logger -> add(
                        LOGGER,
                        snapshot.taken(),
                        logger.activity(),
                        logger.activity().lag()));
        snapshot.instances()
                .forEach(instance ->
                        add(instance.name(), snapshot.taken(), instance.activity(), Optional.of(instance.waiting())));
    }

    synchronized Html lagChart(String stage, Instant now) {
        return chart(
                "Lag",
                stage,
                now,
                point -> point.lag().map(Duration::toMillis),
                millis -> Figures.time(Duration.ofMillis(millis)),
                1000);
    }

    synchronized Html rateChart(String stage, Instant now) {
        return chart("Rate", stage, now, point -> Optional.of(point.rate()), rate -> Figures.count(rate) + "/s", 1);
    }

    /** The rate is the mean since the last point, so a burst between two snapshots shows. A restart resets the count. */
    private void add(String stage, Instant time, Snapshot.Activity activity, Optional<Duration> lag) {
        Deque<Point> points = stages.computeIfAbsent(stage, unused -> new ArrayDeque<>());
        Point last = points.peekLast();
        if (last != null && time.isBefore(last.time().plus(MIN_STEP))) {
            return;
        }
        long changes = activity.changes();
        long rate = last == null || changes < last.changes()
                ? activity.rate()
                : (changes - last.changes())
                        * 1000
                        / Duration.between(last.time(), time).toMillis();
        points.add(new Point(time, changes, rate, lag));
        points.removeIf(point -> point.time().isBefore(time.minus(SPAN)));
    }

    /** The chart starts at the first point, or a minute ago if that is earlier. Its top is never below {@code minTop}. */
    private Html chart(
            String title,
            String stage,
            Instant now,
            Function<Point, Optional<Long>> figure,
            LongFunction<String> format,
            long minTop) {
        List<Point> points = stages.getOrDefault(stage, new ArrayDeque<>()).stream()
                .filter(point -> figure.apply(point).isPresent())
                .toList();
        if (points.isEmpty()) {
            return Html.of("<figure><figcaption>%s <b>unknown</b></figcaption></figure>", title);
        }
        long peak = points.stream()
                .mapToLong(point -> figure.apply(point).orElseThrow())
                .max()
                .orElseThrow();
        long span = Math.max(60_000, Duration.between(points.get(0).time(), now).toMillis());
        String line = points.stream()
                .map(point -> (WIDTH
                                - WIDTH * Duration.between(point.time(), now).toMillis() / span) + ","
                        + (HEIGHT - HEIGHT * Math.max(0, figure.apply(point).orElseThrow()) / Math.max(minTop, peak)))
                .collect(Collectors.joining(" "));
        return Html.of(
                """
                <figure><figcaption>%s <b>%s</b></figcaption>
                <svg viewBox="0 -2 %s %s" preserveAspectRatio="none" aria-hidden="true"><polyline points="%s"/></svg>
                <small>peak %s in %s</small></figure>""",
                title,
                figure.apply(requireNonNull(stages.get(stage)).getLast())
                        .map(format::apply)
                        .orElse("unknown"),
                WIDTH,
                HEIGHT + 4,
                line,
                format.apply(peak),
                Figures.time(Duration.ofMillis(span)));
    }
}
