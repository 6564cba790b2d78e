package io.wakeline.cdc.logger;

import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.Verifier;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * The result of checking every committed byte of a log. Checking changes nothing, and may run beside the logger.
 *
 * @param damage the first fault in each file that has one
 * @param notes faults in files that the log can do without, as a power cut may leave them
 */
public record Verification(long files, long bytes, long entries, List<LogDamageException> damage, List<String> notes) {
    /** Reads every committed byte of a log, and changes nothing. A logger may be running. */
    public static Verification of(Path directory) {
        return of(directory, (done, total) -> {});
    }

    /** Reports the bytes that are done and those that there are, after each segment. */
    public static Verification of(Path directory, BiConsumer<Long, Long> progress) {
        return new Verifier(new LogDirectory(directory), progress).run();
    }

    /** Whether no damage was found. */
    public boolean isSound() {
        return damage.isEmpty();
    }
}
