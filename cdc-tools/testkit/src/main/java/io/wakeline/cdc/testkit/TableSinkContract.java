package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.spi.TableSink;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Extend this to test a {@link TableSink}. It runs a seeded random history with every kind of change, schema change,
 * load and crash, and after each step compares the target with the source. Each test needs an empty target.
 *
 * <p>The tables are {@code contract.items}, {@code contract.parents} and {@code contract.children}. Each has the key
 * {@code id}, and only integers and texts.
 */
public abstract class TableSinkContract {
    private static final int CHUNK_ROWS = 8;
    private static final List<String> TABLES =
            List.of(RandomHistory.ITEMS, RandomHistory.PARENTS, RandomHistory.CHILDREN);

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create(source -> {}, logger -> logger.chunkRows(CHUNK_ROWS));

    private boolean direct;

    protected TableSinkContract() {}

    /** Creates a sink as a new process would, on the target that this test's earlier sinks wrote to. */
    protected abstract TableSink newSink();

    /**
     * Returns the rows that a reader of the target sees now, in any order, as maps from column name to value. Values
     * are compared as text, and NULLs may be omitted.
     */
    protected abstract Collection<? extends Map<String, ?>> read(String table) throws Exception;

    /** Returns the seed of the random history, 1 by default. Override it to try another history. */
    protected long seed() {
        return 1;
    }

    @Test
    void staysEqualThroughEveryKindOfChange() throws Exception {
        follow(moment -> false);
    }

    @Test
    void staysEqualThroughCrashes() throws Exception {
        Random luck = new Random(seed());
        Multiset<CrashingSink.Moment> crashes = HashMultiset.create();
        // A sink that dies at each try would never get through a step.
        AtomicBoolean hasCommitted = new AtomicBoolean();
        follow(moment -> {
            hasCommitted.compareAndSet(false, moment == CrashingSink.Moment.AFTER_COMMIT);
            return luck.nextInt(moment == CrashingSink.Moment.AFTER_WRITE ? 40 : 12) == 0
                    && hasCommitted.getAndSet(false)
                    && crashes.add(moment);
        });

        assertThat(crashes.elementSet())
                .as("the moments at which the sink has crashed")
                .isNotEmpty();
    }

    /** Without a log, a chunk may contain different rows when it is read again. */
    @Test
    void staysEqualThroughCrashesInDirectMode() throws Exception {
        direct = true;
        staysEqualThroughCrashes();
    }

    private void follow(Predicate<CrashingSink.Moment> dies) throws Exception {
        TableSink kind = newSink();
        if (kind instanceof TableSink.Patching || kind instanceof TableSink.Matching) {
            cdc.source().likePostgres();
        }
        Random random = new Random(seed());
        RandomHistory history = new RandomHistory(cdc.source(), () -> instance().reload(RandomHistory.ITEMS), random);
        history.createTables();
        publish(dies, "the first rows");
        Predicate<CrashingSink.Moment> watched = !(kind instanceof TableSink.Staging)
                ? dies
                : moment -> {
                    if (moment == CrashingSink.Moment.AFTER_COMMIT) {
                        assertWhole();
                    }
                    return dies.test(moment);
                };
        List<RandomHistory.Event> events = Arrays.asList(RandomHistory.Event.values());
        Collections.shuffle(events, random);
        for (RandomHistory.Event event : events) {
            history.change();
            history.make(event);
            history.change();
            publish(watched, event.toString());
            history.touchEnds();
            publish(watched, "an update that follows " + event);
        }
    }

    private void publish(Predicate<CrashingSink.Moment> dies, String step) throws Exception {
        try (Publisher publisher = instance()
                .sink(new CrashingSink(() -> new CopyEngine(newSink()), dies))
                .commitEvery(2)
                .start()) {
            Publisher.awaitCaughtUp(List.of(publisher), cdc.logger()::awaitCaughtUp, Duration.ofMinutes(2));
            for (String table : TABLES) {
                assertThat(asTexts(read(table)))
                        .as("%s in the target, after %s", table, step)
                        .containsExactlyInAnyOrderElementsOf(asTexts(cdc.source().rows(table).stream()
                                .map(Row::toMap)
                                .toList()));
            }
        }
    }

    private Publisher.Builder instance() {
        return (direct
                        ? Publisher.builder(DirectSource.of(cdc.directory(), cdc.source(), "*.*")
                                .chunkRows(CHUNK_ROWS))
                        : Publisher.builder(cdc.log()))
                .name("contract");
    }

    private void assertWhole() {
        List<String> ends = RandomHistory.ENDS.stream().map(String::valueOf).toList();
        try {
            if (!asTexts(read(RandomHistory.ITEMS)).stream()
                    .map(row -> row.get("id"))
                    .toList()
                    .containsAll(ends)) {
                throw new WakelineException(
                        "A reader sees a part of " + RandomHistory.ITEMS + ", although the sink has hidden copies");
            }
        } catch (WakelineException partial) {
            throw partial;
        } catch (Exception failure) {
            throw new WakelineException("The target cannot be read after a commit: " + failure, failure);
        }
    }

    private static List<Map<String, String>> asTexts(Collection<? extends Map<String, ?>> rows) {
        return rows.stream()
                .<Map<String, String>>map(row ->
                        new TreeMap<>(Maps.transformValues(Maps.filterValues(row, Objects::nonNull), String::valueOf)))
                .toList();
    }
}
