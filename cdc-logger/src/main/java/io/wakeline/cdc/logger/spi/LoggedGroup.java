package io.wakeline.cdc.logger.spi;

/**
 * One group's set of segment files.
 *
 * @param mask the files' folder, followed by the prefix of their names; a relative mask is resolved against the log's
 *     directory
 * @param firstSegment the oldest segment that retention has kept
 * @param deletedThrough the transaction up to which retention has deleted; 0 if it has deleted nothing
 * @param deletedTime the latest commit time as of that transaction, in microseconds since 1970
 */
public record LoggedGroup(String name, String mask, long firstSegment, long deletedThrough, long deletedTime) {}
