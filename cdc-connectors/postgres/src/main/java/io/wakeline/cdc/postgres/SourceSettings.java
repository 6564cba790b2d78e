package io.wakeline.cdc.postgres;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a source was built with.
 *
 * @param address the URL without its properties, which is safe to show
 * @param passwords called for each connection's password; null if the properties have it
 * @param publication an administrator's publication, or null for our own
 * @param skipsLargeObjects whether the user accepts that only the oids of large objects are captured
 * @param messages the prefixes of the logical messages that are captured
 * @param group null unless the source's slots are temporary
 */
record SourceSettings(
        String address,
        Properties properties,
        @Nullable Supplier<String> passwords,
        @Nullable String publication,
        boolean failover,
        boolean skipsLargeObjects,
        Set<String> messages,
        Duration timeout,
        @Nullable TemporaryGroup group) {
    /** A temporary slot cannot be copied to a standby. */
    SourceSettings temporary(TemporaryGroup within) {
        return new SourceSettings(
                address, properties, passwords, publication, false, skipsLargeObjects, messages, timeout, within);
    }
    /** A copy of these settings for each host in the URL. */
    List<SourceSettings> eachHost() {
        String[] hosts = properties.getProperty("PGHOST").split(",", -1);
        String[] ports = properties.getProperty("PGPORT").split(",", -1);
        return IntStream.range(0, hosts.length)
                .mapToObj(index -> {
                    Properties own = (Properties) properties.clone();
                    own.putAll(Map.of("PGHOST", hosts[index], "PGPORT", ports[index], "targetServerType", "any"));
                    String host = Matcher.quoteReplacement("//" + hosts[index] + ":" + ports[index] + "/");
                    return new SourceSettings(
                            address.replaceFirst("//[^/]*/", host),
                            own,
                            passwords,
                            publication,
                            failover,
                            skipsLargeObjects,
                            messages,
                            timeout,
                            group);
                })
                .toList();
    }

    @Override
    public String toString() {
        return address;
    }
}
