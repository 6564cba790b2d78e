package io.wakeline.cdc.extract;

import io.wakeline.cdc.spi.Problem;
import java.util.List;

/**
 * What a pipeline's start would meet.
 *
 * @param source what keeps the source, or the log that is read, from serving
 * @param warnings what would not stop it, and is no one instance's business
 */
public record Readiness(List<Problem> source, List<Instance> instances, List<String> warnings) {
    /**
     * What one instance would meet.
     *
     * @param warnings what would not stop it
     * @param checkedTables false if only its target was tried, since that or the source is out of reach
     */
    public record Instance(String name, List<String> problems, List<String> warnings, boolean checkedTables) {}

    /** Whether no problem was found. */
    public boolean isReady() {
        return source.isEmpty()
                && instances.stream().allMatch(instance -> instance.problems().isEmpty());
    }
}
