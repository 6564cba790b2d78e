package io.wakeline.cdc.logger.internal.format;

/**
 * Which bytes of which file are a commit's manifest.
 *
 * @param base the size of the file's first record
 * @param length how many of its bytes count; 0 for all, in a file of a version that cannot be added to
 */
public record ManifestPlace(long generation, long base, long length) {
    public static final ManifestPlace NONE = new ManifestPlace(0, 0, 0);

    /**
     * Starting a new file at this ratio keeps both the file size and the total bytes written within a constant factor
     * of the manifest's size.
     */
    private static final int GROWTH = 4;

    public boolean hasRoomFor(int bytes) {
        return length + bytes <= GROWTH * base;
    }

    /** Whether this place is {@code earlier} with more records appended. */
    public boolean continues(ManifestPlace earlier) {
        return generation == earlier.generation && earlier.length > 0 && length > earlier.length;
    }
}
