package io.wakeline.cdc.jdbc;

/** The target refused a batch, and does not say which of its changes. */
final class BatchRefusedException extends RuntimeException {}
