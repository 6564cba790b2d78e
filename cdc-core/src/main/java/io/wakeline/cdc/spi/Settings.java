package io.wakeline.cdc.spi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One block of the configuration file. Keys match in any letter case, and {@code ${NAME}} is already replaced.
 *
 * <p>A missing or mistyped value does not throw. The error is recorded with its line number and a placeholder is
 * returned, so that all errors can be reported together. A key that is never read is reported as an error too. An
 * object built from a block with errors is never used.
 */
public interface Settings {
    /** Returns a required string. */
    String text(String key);

    /** Returns an optional string, or empty if the key is missing. */
    Optional<String> optionalText(String key);

    /** Returns a required path. A relative path is resolved against the configuration file's folder. */
    Path path(String key);

    /**
     * Resolves a relative path against the configuration file's folder. For paths inside other values, such as URLs.
     */
    default Path resolve(Path path) {
        return path;
    }

    /** Returns a boolean, or empty if the key is missing. */
    Optional<Boolean> flag(String key);

    /** Returns a positive integer, or empty if the key is missing. */
    Optional<Long> count(String key);

    /**
     * Returns a duration, or empty if the key is missing. It is written as a number and a unit: {@code 250ms},
     * {@code 10s}, {@code 5m}, {@code 2h}, {@code 7d}.
     */
    Optional<Duration> duration(String key);

    /**
     * Returns a size in bytes, or empty if the key is missing. It is written as a number and a unit: {@code 512KB},
     * {@code 64MB}, {@code 10GB}. Units are powers of 1024.
     */
    Optional<Long> size(String key);

    /**
     * Returns an enum constant, or empty if the key is missing. It may be written in any letter case, and with
     * {@code -} for {@code _}.
     */
    <E extends Enum<E>> Optional<E> choice(String key, Class<E> choices);

    /** Returns a list of strings, which is empty if the key is missing. */
    List<String> texts(String key);

    /** Returns a nested block of strings with arbitrary keys, which is empty if the key is missing. */
    Map<String, String> properties(String key);

    /** Records a configuration error at the key's line. */
    void reject(String key, String problem);
}
