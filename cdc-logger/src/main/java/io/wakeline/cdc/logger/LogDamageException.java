package io.wakeline.cdc.logger;

import io.wakeline.cdc.WakelineException;

/** Committed data is not what was written. No file was changed; restore the directory from a backup. */
public final class LogDamageException extends WakelineException {
    private final String file;
    private final long offset;

    public LogDamageException(Object file, long offset, String finding) {
        super(file + " is damaged at offset " + offset + ": " + finding);
        this.file = file.toString();
        this.offset = offset;
    }

    public String file() {
        return file;
    }

    public long offset() {
        return offset;
    }
}
