package io.wakeline.cdc.logger.spi;

/**
 * One run of the logger. A logger cannot detect that its directory was restored from a backup, so every run starts an
 * epoch with a random id. A position that was issued after the backup then has an epoch that does not match the
 * restored log, and is rejected.
 */
public record Epoch(int id, long firstTransaction) {}
