package io.wakeline.cdc.logger;

import io.wakeline.cdc.WakelineException;

/**
 * Thrown when committed data is corrupt or missing. Wakeline has not modified any file. Restore the directory from a
 * backup.
 */
public final class LogDamageException extends WakelineException {
    private final String file;
    private final long offset;

    /** Creates the exception. {@code finding} describes what is wrong at that offset of the file. */
    public LogDamageException(Object file, long offset, String finding) {
        super(file + " is damaged at offset " + offset + ": " + finding);
        this.file = file.toString();
        this.offset = offset;
    }

    /** Returns the damaged file. */
    public String file() {
        return file;
    }

    /** Returns the byte offset in the file at which the damage starts. */
    public long offset() {
        return offset;
    }
}
