package io.wakeline.cdc.postgres;

import java.time.Duration;
import java.util.Properties;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a source was built with.
 *
 * @param address the URL without its properties, which is safe to show
 * @param passwords asked for each connection's password; null if the properties have it
 * @param publication an administrator's publication, or null for our own
 * @param skipsLargeObjects whether the user knows that only their numbers are captured
 * @param messages the prefixes of the logical messages that are captured
 */
record SourceSettings(
        String address,
        Properties properties,
        @Nullable Supplier<String> passwords,
        @Nullable String publication,
        boolean failover,
        boolean skipsLargeObjects,
        Set<String> messages,
        Duration timeout) {
    @Override
    public String toString() {
        return address;
    }
}
