package io.wakeline.cdc.testkit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Random writes, migrations, requests for loads and crashes, with chunks of three rows. Most writes are made just before a
 * chunk's snapshot or just after it. The seed picks them, though not how the threads interleave.
 */
public final class LoadHistory {
    public static final int KEYS = 48;

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final CaptureRegistration registration;
    private final HistorySubject subject;
    private final Path directory;
    private final Random luck;
    private final ReadingHooks hooks = new ReadingHooks();
    private final Map<String, HistorySink> sinks = new LinkedHashMap<>();
    private final Map<Integer, HistorySink.Value> rows = new TreeMap<>();
    private final List<String> events = new ArrayList<>();
    private long writes;
    private int writesLeft;
    private boolean lateHasJoined;

    private LoadHistory(HistorySubject subject, CaptureRegistration registration, Path directory, long seed) {
        this.registration = registration;
        this.subject = subject;
        this.directory = directory;
        this.luck = new Random(seed);
        for (String name : List.of("copy", "other", "late", "direct", "events")) {
            HistorySink.Kind kind = name.equals("events")
                    ? HistorySink.Kind.EVENTS
                    : name.equals("copy") ? HistorySink.Kind.COPY : HistorySink.Kind.SPLITTING_COPY;
            sinks.put(name, new HistorySink(kind, subject, luck.nextLong()));
        }
        Random crashes = new Random(luck.nextLong());
        hooks.beforeReading = this::writeSome;
        hooks.afterSnapshot = this::writeSome;
        hooks.beforeWrite = method -> {
            if (method.equals("marker")) {
                writeSome();
            }
            if (Set.of("update", "marker").contains(method) && crashes.nextInt(250) == 0) {
                throw new RetryableException("The source crashes on purpose.");
            }
        };
    }

    public static void check(HistorySubject subject, long seed) throws IOException {
        check(subject, CaptureRegistration.of("public.t"), seed);
    }

    /** The same with the table registered in this way, but for the consumer in direct mode. */
    public static void check(HistorySubject subject, CaptureRegistration registration, long seed) throws IOException {
        Path directory = Files.createTempDirectory("wakeline-test");
        try {
            new LoadHistory(subject, registration, directory, seed).run();
        } finally {
            DurableFiles.deleteTree(directory);
        }
    }

    /** An update counts as its two halves, since one that crosses a cursor comes as such. */
    static List<String> events(Integer from, Long v) {
        return Stream.of(from == null ? null : "-" + from, v == null ? null : "+" + v)
                .filter(Objects::nonNull)
                .toList();
    }

    private void run() {
        allowWrites(KEYS);
        IntStream.range(0, KEYS).forEach(key -> writeSome());
        HistorySink seen = sinks.get("events");
        allowWrites(60);
        runFor(0);
        assertThat(seen.events.stream().filter(event -> event.startsWith("+"))).doesNotHaveDuplicates();
        seen.events.clear();
        events.clear();
        if (registration.keepsRows()) {
            for (int round = 0; round < 3; round++) {
                allowWrites(150);
                runFor(6);
            }
            assertThat(ChangelogCopy.of(directory).rows("public.t")).hasSameSizeAs(rows.values());
            return;
        }
        // Whether a change meets a load is up to the threads, and a history without one would show little.
        for (int round = 0; round < 2 || (round < 12 && seen.staleChanges.get() == 0); round++) {
            allowWrites(150);
            runFor(6);
        }
        assertThat(seen.events).isEqualTo(events);
        assertThat(seen.staleChanges).as("changes that met a load").hasPositiveValue();
    }

    /** Takes this many steps, and then has every consumer catch up. */
    private void runFor(int steps) {
        DirectSource direct = DirectSource.of(directory, hooks.around(subject.source()), "public.t")
                .chunkRows(3);
        Pipeline pipeline = start();
        try (Publisher alone = Publisher.builder(direct)
                .name("direct")
                .sink(sinks.get("direct"))
                .start()) {
            for (int step = 0; step < steps; step++) {
                awaitChunks(pipeline);
                if (step(step, pipeline, direct)) {
                    pipeline.close();
                    pipeline = start();
                }
            }
            pipeline.awaitCaughtUp(PATIENCE);
            alone.awaitCaughtUp(PATIENCE);
            allowWrites(0);
            pipeline.awaitCaughtUp(PATIENCE);
            alone.awaitCaughtUp(PATIENCE);
        } finally {
            pipeline.close();
        }
        sinks.forEach((name, sink) ->
                assertThat(sink.rows).as(name).isEqualTo(name.equals("late") && !lateHasJoined ? Map.of() : rows));
    }

    /** Returns whether the pipeline is to be started again. */
    private boolean step(int step, Pipeline pipeline, DirectSource direct) {
        writeSome();
        switch (step == 0 ? 0 : luck.nextInt(8)) {
            case 0 -> {
                pipeline.logger().orElseThrow().control().reload("public.t");
                Publisher.builder(direct).name("direct").reload("public.t");
            }
            case 1, 2, 3 -> {
                Publisher.builder(pipeline.log())
                        .name(List.of("copy", "other", "events").get(luck.nextInt(3)))
                        .reload("public.t");
                return true;
            }
            case 4 -> truncate();
            case 5, 6 -> migrate();
            default -> {
                lateHasJoined = true;
                return true;
            }
        }
        return false;
    }

    private void awaitChunks(Pipeline pipeline) {
        for (int commits = luck.nextInt(12); commits > 0; commits--) {
            pipeline.log().awaitCommit(pipeline.log().state().orElseThrow().commit(), Duration.ofMillis(10));
        }
    }

    private Pipeline start() {
        Pipeline.Builder builder = Pipeline.builder(directory)
                .source(hooks.around(subject.source()))
                .register(registration)
                .logger(logger -> logger.chunkRows(3));
        List.of("copy", "other", "events").forEach(name -> builder.publish(name, sinks.get(name)));
        return builder.publish(
                        "late", sinks.get("late"), late -> late.exclude(lateHasJoined ? "public.none" : "public.t"))
                .start();
    }

    private synchronized void allowWrites(int count) {
        writesLeft = count;
    }

    private synchronized void truncate() {
        subject.truncate();
        rows.clear();
        IntStream.range(0, KEYS / 2).forEach(key -> writeSome());
    }

    private synchronized void migrate() {
        subject.migrate(luck);
    }

    private synchronized void writeSome() {
        if (writesLeft > 0) {
            writesLeft--;
            subject.commit(IntStream.rangeClosed(0, luck.nextInt(3))
                    .mapToObj(index -> write())
                    .toList());
        }
    }

    private HistorySubject.Write write() {
        int key = luck.nextInt(KEYS);
        int other = luck.nextInt(KEYS);
        HistorySink.Value old = rows.remove(key);
        Integer from = old == null ? null : key;
        if (old != null && luck.nextInt(6) == 0) {
            events.addAll(events(from, null));
            return new HistorySubject.Write(from, null, 0, 0, null);
        }
        int to = old != null && !rows.containsKey(other) ? other : key;
        String big = old == null || luck.nextInt(4) == 0
                ? Long.toHexString(luck.nextLong()).repeat(200)
                : null;
        rows.put(to, new HistorySink.Value(++writes, big == null ? old.big() : big));
        events.addAll(events(from, writes));
        return new HistorySubject.Write(from, to, writes, old == null ? 0 : old.v(), big);
    }
}
