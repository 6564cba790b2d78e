package io.wakeline.cdc.logger;

import io.wakeline.cdc.WakelineException;

/** Committed data is not what was written. No file was changed; restore the directory from a backup. */
public final class LogDamageException extends WakelineException {
    private final String file;
    private final long offset;

    /** The finding says what was read there. */
    public LogDamageException(Object file, long offset, String finding) {
        super(file + " is damaged at offset " + offset + ": " + finding);
        this.file = file.toString();
        this.offset = offset;
    }

    /** The damaged file. */
    public String file() {
        return file;
    }

    /** Where in that file the damage starts, in bytes. */
    public long offset() {
        return offset;
    }
}
