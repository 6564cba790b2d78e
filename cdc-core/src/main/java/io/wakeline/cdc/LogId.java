package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.security.SecureRandom;
import java.util.HexFormat;

/** The id that a log gets when it is created. It prints as 16 hexadecimal digits. */
public record LogId(long value) {
    /** Returns a random id for a new log. */
    public static LogId random() {
        return new LogId(new SecureRandom().nextLong());
    }

    /**
     * Returns an id for a new log. The first half is a hash of {@code place}, which describes where the log is kept and
     * what it captures. The second half is random.
     */
    public static LogId randomAt(String place) {
        long ofPlace = Hashing.sha256().hashString(place, UTF_8).asLong();
        return new LogId(ofPlace << Integer.SIZE | Integer.toUnsignedLong(new SecureRandom().nextInt()));
    }

    /** Parses the form that {@link #toString} returns. Throws a {@link ConfigurationException} for any other text. */
    public static LogId parse(String text) {
        if (!text.matches("\\p{XDigit}{16}")) {
            throw new ConfigurationException("'" + text + "' is not a log's id, which has 16 hexadecimal digits");
        }
        return new LogId(HexFormat.fromHexDigitsToLong(text));
    }

    /** Returns whether both ids were created by {@link #randomAt} with the same place. */
    public boolean sharesPlaceWith(LogId other) {
        return value >> Integer.SIZE == other.value >> Integer.SIZE;
    }

    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(value);
    }
}
