package io.wakeline.cdc.logger;

import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.Verifier;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * The result of checking every committed byte of a log. The check changes nothing, and is safe while the logger is
 * running.
 *
 * @param damage the first error in each damaged file
 * @param notes errors in files that the log does not depend on, such as a power cut can leave
 */
public record Verification(long files, long bytes, long entries, List<LogDamageException> damage, List<String> notes) {
    /** Verifies every committed byte of the log in a directory, without changing anything. A logger may be running. */
    public static Verification of(Path directory) {
        return of(directory, (done, total) -> {});
    }

    /**
     * Verifies the log as {@link #of(Path)} does. After each segment, calls {@code progress} with the bytes checked so
     * far and the total bytes.
     */
    public static Verification of(Path directory, BiConsumer<Long, Long> progress) {
        return new Verifier(new LogDirectory(directory), progress).run();
    }

    /** Returns true if no damage was found. */
    public boolean isSound() {
        return damage.isEmpty();
    }
}
