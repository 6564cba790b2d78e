package io.wakeline.cdc.extract;

import java.time.Duration;

/** A sink commits after this many transactions, or this long after the first of them, whichever comes first. */
record CommitPolicy(long transactions, Duration latency) {}
