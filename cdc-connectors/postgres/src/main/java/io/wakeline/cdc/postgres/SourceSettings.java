package io.wakeline.cdc.postgres;

import java.time.Duration;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * What a source was built with.
 *
 * @param address the URL without its properties, which is safe to show
 * @param publication an administrator's publication, or null for our own
 */
record SourceSettings(
        String address, Properties properties, @Nullable String publication, boolean failover, Duration timeout) {
    @Override
    public String toString() {
        return address;
    }
}
