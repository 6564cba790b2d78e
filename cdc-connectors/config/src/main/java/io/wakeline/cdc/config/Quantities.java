package io.wakeline.cdc.config;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses durations, sizes and counts, such as {@code 10s} and {@code 64MB}. */
final class Quantities {
    private static final Pattern FORM = Pattern.compile("(\\d{1,12})\\s*([a-z]*)");
    private static final Map<String, Long> MILLIS =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "min", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final Map<String, Long> BYTES =
            Map.of("", 1L, "b", 1L, "kb", 1L << 10, "mb", 1L << 20, "gb", 1L << 30, "tb", 1L << 40);

    private Quantities() {}

    static Optional<Duration> duration(String text) {
        return parse(text, MILLIS).map(Duration::ofMillis);
    }

    static Optional<Long> size(String text) {
        return parse(text, BYTES);
    }

    static Optional<Long> count(String text) {
        return parse(text, Map.of("", 1L)).filter(count -> count > 0);
    }

    private static Optional<Long> parse(String text, Map<String, Long> units) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        return parts.matches()
                ? Optional.ofNullable(units.get(parts.group(2)))
                        .filter(unit -> Long.parseLong(parts.group(1)) <= Long.MAX_VALUE / unit)
                        .map(unit -> unit * Long.parseLong(parts.group(1)))
                : Optional.empty();
    }
}
