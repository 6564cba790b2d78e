package io.wakeline.cdc.mysql;

import java.time.Duration;
import java.util.function.Supplier;

/** What a {@link MySqlSource} was built with. */
record SourceSettings(
        Address address, Tls tls, String user, Supplier<String> password, Duration timeout, boolean consumersCascade) {
    @Override
    public String toString() {
        return address.toString();
    }
}
