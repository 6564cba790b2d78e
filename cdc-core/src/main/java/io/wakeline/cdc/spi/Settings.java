package io.wakeline.cdc.spi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One block of the configuration file. Keys match in any letter case, and {@code ${NAME}} is already replaced.
 *
 * <p>A missing or mistyped value is recorded with its line, and a stand-in is returned, so that every mistake is
 * reported at once. So is each key that nobody asked for. What was built from a faulty block is never used.
 */
public interface Settings {
    /** A text that must be there. */
    String text(String key);

    /** Empty if the key is not there. */
    Optional<String> optionalText(String key);

    /** A path that must be there. A relative one starts at the configuration file's folder. */
    Path path(String key);

    /** For a path inside another value, such as a URL: a relative one starts at the configuration file's folder. */
    default Path resolve(Path path) {
        return path;
    }

    /** The value of a key that is true or false. Empty if the key is not there. */
    Optional<Boolean> flag(String key);

    /** A whole number above zero. */
    Optional<Long> count(String key);

    /** A number and a unit: {@code 250ms}, {@code 10s}, {@code 5m}, {@code 2h}, {@code 7d}. */
    Optional<Duration> duration(String key);

    /** Bytes, as a number and a unit: {@code 512KB}, {@code 64MB}, {@code 10GB}. Each unit is 1024 of the one before. */
    Optional<Long> size(String key);

    /** One of an enum's constants, in any letter case and with {@code -} for {@code _}. */
    <E extends Enum<E>> Optional<E> choice(String key, Class<E> choices);

    /** A list of texts; none if the key is missing. */
    List<String> texts(String key);

    /** A block of texts under keys of the user's choosing; empty if the key is missing. */
    Map<String, String> properties(String key);

    /** Records a mistake at a key's line. */
    void reject(String key, String problem);
}
