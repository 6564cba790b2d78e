package io.wakeline.cdc.logger.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.testing.SimulatedDisk;
import io.wakeline.cdc.testing.SyncSites;
import java.io.IOException;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Cuts the power at every file operation. A failure repeats exactly, since every choice comes from the seed. */
class PowerCutTest {
    private Random luck = new Random(1);
    private int crashPoints;

    /** At each operation: a power cut, and one just after a reader has looked. Now and then, more crashes during recovery. */
    private void crashEverywhere(Workload workload, int depth) {
        workload.disk.watch((operation, path) -> {
            crashPoints++;
            assertSurvives(workload.disk.afterPowerCut(luck), workload.acknowledged, workload.consumed);
            Workload reader = successor(workload, workload.disk.afterKill());
            long seen = reader.check();
            successor(workload, reader.disk.afterPowerCut(luck), seen).check();

            boolean delicate = operation.equals("sync") && path.endsWith("/reader");
            // A lock file is created under a monitor of the whole process, which the nested run's sync thread would
            // need.
            if (depth == 0 && !path.endsWith("/lock") && (delicate || luck.nextInt(12) == 0)) {
                Workload next = successor(
                        workload,
                        delicate || luck.nextBoolean() ? workload.disk.afterKill() : workload.disk.afterPowerCut(luck));
                crashEverywhere(next, 1);
                next.run(2);
            }
        });
    }

    private Workload successor(Workload workload, SimulatedDisk disk) {
        return successor(workload, disk, workload.acknowledged);
    }

    private Workload successor(Workload workload, SimulatedDisk disk, long acknowledged) {
        return new Workload(disk, acknowledged, workload.consumed, luck.nextLong());
    }

    private void assertSurvives(SimulatedDisk disk, long acknowledged, long consumed) {
        Workload next = new Workload(disk, acknowledged, consumed, luck.nextLong());
        long before = next.check();
        next.run(1);
        assertThat(next.check()).isEqualTo(before + 1);
    }

    private void simulate(SimulatedDisk disk, long seed) {
        luck = new Random(seed);
        Workload workload = new Workload(disk, 0, 0, seed);
        crashEverywhere(workload, 0);
        workload.run(45);
        assertThat(ChangeLog.open(disk.path(Workload.ROOT))
                        .state()
                        .orElseThrow()
                        .groups())
                .anyMatch(group -> group.deletedThrough() > 0);
    }

    @Test
    @Tag("slow")
    void theLogStandsAtOneCommitAfterEachOfTenThousandPowerCuts() {
        for (long seed = 100; crashPoints < 10_000; seed++) {
            simulate(new SimulatedDisk(), seed);
        }
    }

    @Test
    @Tag("slow")
    void theLogSurvivesPowerCutsAndTakingOutAnySyncBreaksThat() {
        Set<String> sites = new ConcurrentSkipListSet<>();
        simulate(SyncSites.recording(sites), 1);

        assertThat(sites).hasSize(8);
        SyncSites.assertEachIsNeeded(sites, disk -> simulate(disk, 1));
    }

    @Test
    void theFirstFailedOperationEndsTheWriterAndNothingIsLost() {
        AtomicInteger operations = new AtomicInteger();
        for (int victim = 1; victim <= operations.get() + 1; victim++) {
            int failing = victim;
            AtomicInteger count = new AtomicInteger();
            Workload workload = new Workload(new SimulatedDisk(), 0, 0, 2);
            workload.disk.watch((operation, path) -> {
                operations.accumulateAndGet(count.incrementAndGet(), Math::max);
                if (count.get() == failing) {
                    throw new IOException("Input/output error");
                }
            });
            Throwable failure = catchThrowable(() -> workload.run(12));
            if (count.get() >= failing) {
                assertThat(failure).isInstanceOf(WakelineException.class).hasMessageContaining("Input/output error");
                assertRecoversInPlace(workload);
            }
        }
        assertThat(operations).hasValueGreaterThan(150);
    }

    @Test
    void aFullDiskEndsTheWriterAndNothingIsLost() {
        for (int capacity = 0; capacity < 2500; capacity += 37) {
            Workload workload = new Workload(new SimulatedDisk(), 0, 0, 3);
            workload.disk.capacity(capacity);
            assertThatThrownBy(() -> workload.run(100)).hasMessageContaining("No space left on device");
            workload.disk.capacity(Long.MAX_VALUE);
            assertRecoversInPlace(workload);
        }
    }

    /** The machine stays up, so what a failed sync dropped can still be read. */
    private void assertRecoversInPlace(Workload workload) {
        workload.acknowledged = workload.check();
        workload.disk.watch((operation, path) ->
                successor(workload, workload.disk.afterPowerCut(luck)).check());
        workload.run(2);
        assertSurvives(workload.disk.afterPowerCut(luck), workload.acknowledged, workload.consumed);
    }
}
