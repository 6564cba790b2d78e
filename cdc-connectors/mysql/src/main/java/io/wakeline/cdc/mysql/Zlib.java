package io.wakeline.cdc.mysql;

import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** MariaDB's compression of an event's rows or text, and of a column's value. */
final class Zlib {
    private static final int LENGTH_BYTES = 7;
    private static final int NO_WRAPPER = 8;

    /** The most bytes that one byte of deflated data can stand for. */
    private static final long GREATEST_RATIO = 1032;

    private Zlib() {}

    /**
     * Consumes the remaining bytes: a header byte with the size of the length, the expanded length, and the data. A
     * header of 0 means that the value is not compressed.
     */
    static Wire expand(Wire in) {
        int header = in.remaining() == 0 ? 0 : in.u8();
        if (header == 0) {
            return in;
        }
        long length = in.big(header & LENGTH_BYTES);
        if (length > Math.min(GREATEST_RATIO * in.remaining(), Integer.MAX_VALUE)) {
            throw Wire.malformed("compressed data is shorter than it says");
        }
        byte[] expanded = new byte[(int) length];
        Inflater inflater = new Inflater((header & NO_WRAPPER) != 0);
        try {
            inflater.setInput(in.array(), in.skip(0), in.remaining());
            if (inflater.inflate(expanded) != expanded.length) {
                throw new DataFormatException("it is shorter than it says");
            }
            return new Wire(expanded);
        } catch (DataFormatException failure) {
            throw Wire.malformed("compressed data cannot be expanded: " + failure.getMessage());
        } finally {
            inflater.end();
        }
    }
}
