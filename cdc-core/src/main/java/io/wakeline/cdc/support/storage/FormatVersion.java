package io.wakeline.cdc.support.storage;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;

/**
 * The version of one stored format, which is its first byte. Each format has its own.
 *
 * @param newest the version that this release writes. It reads every version from 1 up to this one
 */
public record FormatVersion(int newest) {
    /** Writes the newest version, as the first byte of a format. */
    public void write(ByteWriter out) {
        out.write(newest);
    }

    /** Reads and returns the version. Throws if this release does not know it. */
    public int read(ByteReader in, Object file) {
        int version = in.readByte();
        if (version < 1 || version > newest) {
            throw new WakelineException(file + " has format " + version + ", and this release reads up to format "
                    + newest + ". Use the release that wrote it, or a later one");
        }
        return version;
    }
}
