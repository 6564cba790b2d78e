package io.wakeline.cdc.extract;

import io.wakeline.cdc.spi.Problem;
import java.util.List;

/**
 * The problems that a pipeline would run into if it were started now.
 *
 * @param source the problems of the source, or of the log that the pipeline reads
 * @param warnings findings that would not prevent a start, and do not concern a particular instance
 */
public record Readiness(List<Problem> source, List<Instance> instances, List<String> warnings) {
    /**
     * The problems that one instance would run into.
     *
     * @param warnings findings that would not prevent a start
     * @param checkedTables false if only the target was checked and not the tables, because the target or the source is
     *     unavailable
     */
    public record Instance(String name, List<String> problems, List<String> warnings, boolean checkedTables) {}

    /** Returns true if no problem was found. Warnings do not count. */
    public boolean isReady() {
        return source.isEmpty()
                && instances.stream().allMatch(instance -> instance.problems().isEmpty());
    }
}
