package io.wakeline.cdc.bytes;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The escape sequences of a text format, applied to UTF-8 that has just been written. Thread-safe. */
public final class Escapes {
    /** For the inside of a JSON string. */
    public static final Escapes JSON = of(character -> switch (character) {
        case '"', '\\' -> "\\" + (char) character;
        case '\b' -> "\\b";
        case '\t' -> "\\t";
        case '\n' -> "\\n";
        case '\f' -> "\\f";
        case '\r' -> "\\r";
        default -> character < ' ' ? "\\u00" + HexFormat.of().withUpperCase().toHexDigits((byte) character) : null;
    });

    private static final int BYTES = 256;

    private final @Nullable String[] sequences = new String[BYTES];

    private Escapes() {}

    /**
     * Creates escapes from a function that maps each byte, from 0 to 255, to its ASCII escape sequence, or to null to
     * keep the byte. An empty string marks a byte as illegal: the byte is kept, and {@link #apply} returns false.
     */
    public static Escapes of(IntFunction<@Nullable String> sequenceOf) {
        Escapes escapes = new Escapes();
        for (int value = 0; value < BYTES; value++) {
            escapes.sequences[value] = sequenceOf.apply(value);
        }
        return escapes;
    }

    /**
     * Escapes the bytes from {@code start} on. Returns false if one of them is illegal, that is, has an empty sequence.
     */
    public boolean apply(ByteWriter out, int start) {
        byte[] bytes = out.array();
        for (int at = start, end = out.size(); at < end; at++) {
            if (sequences[bytes[at] & 0xff] != null) {
                byte[] rest = Arrays.copyOfRange(bytes, at, end);
                out.truncate(at);
                return append(rest, out);
            }
        }
        return true;
    }

    private boolean append(byte[] text, ByteWriter out) {
        boolean allowed = true;
        int kept = 0;
        for (int at = 0; at < text.length; at++) {
            String sequence = sequences[text[at] & 0xff];
            if (sequence != null && sequence.isEmpty()) {
                allowed = false;
            } else if (sequence != null) {
                out.write(text, kept, at - kept);
                out.writeAscii(sequence);
                kept = at + 1;
            }
        }
        out.write(text, kept, text.length - kept);
        return allowed;
    }
}
