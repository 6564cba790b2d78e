package io.wakeline.cdc.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Shows that a simulation needs every sync that the product makes, by taking each out in turn. */
public final class SyncSites {
    private static final Set<String> HELPERS = Set.of("sync", "syncDirectory");

    private SyncSites() {}

    /** The line of the product that asks for the sync under way. */
    public static String current() {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame ->
                                !frame.getClassName().contains(".testing.") && !HELPERS.contains(frame.getMethodName()))
                        .map(frame -> frame.getClassName().replaceFirst(".*\\.", "") + "." + frame.getMethodName() + ":"
                                + frame.getLineNumber())
                        .findFirst()
                        .orElseThrow());
    }

    /** The simulation runs on the disk that it is given, and throws if a guarantee is broken. Only a failed assertion, or the product's own report of lost data, counts as that. */
    public static void assertEachIsNeeded(Set<String> sites, Consumer<SimulatedDisk> simulation) {
        for (String site : sites) {
            SimulatedDisk disk = new SimulatedDisk();
            disk.syncOnlyIf(() -> !current().equals(site));
            assertThat(catchThrowable(() -> simulation.accept(disk)))
                    .as("a failure without the sync at %s", site)
                    .isNotNull()
                    .matches(
                            failure -> Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                                    .anyMatch(SyncSites::showsLoss),
                            "shows a loss");
        }
    }

    private static boolean showsLoss(Throwable failure) {
        return failure instanceof AssertionError
                || failure instanceof GapException
                || (failure instanceof WakelineException && failure.getMessage().contains(" is damaged"));
    }

    /** A disk that notes where it is synced from. */
    public static SimulatedDisk recording(Set<String> sites) {
        SimulatedDisk disk = new SimulatedDisk();
        disk.syncOnlyIf(() -> {
            sites.add(current());
            return true;
        });
        return disk;
    }
}
