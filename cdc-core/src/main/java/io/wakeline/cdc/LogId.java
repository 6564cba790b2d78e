package io.wakeline.cdc;

import java.security.SecureRandom;
import java.util.HexFormat;

/** The random id that a log gets when it is created. It prints as 16 hexadecimal digits. */
public record LogId(long value) {
    /** The id for a new log. */
    public static LogId random() {
        return new LogId(new SecureRandom().nextLong());
    }

    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(value);
    }
}
