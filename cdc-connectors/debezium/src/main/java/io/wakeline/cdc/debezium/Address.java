package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ConfigurationException;
import java.net.URL;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The parts of a JDBC URL that names one host. */
record Address(String host, String port, String database, Map<String, String> parameters) {
    private static final Pattern URL =
            Pattern.compile("jdbc:\\w+://(\\[[^]]+]|[^:/;?,@]+)(?::(\\d+))?(?:/([^?:;]*))?(?:[?:;](.*))?");

    static Address of(String url, int usualPort) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new ConfigurationException(
                    "The source's URL must name one host, as in jdbc:db2://localhost:50000/SHOP");
        }
        Map<String, String> parameters = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Pattern.compile("([^=&;]+)=([^&;]*)")
                .matcher(Objects.toString(parts.group(4), ""))
                .results()
                .forEach(pair -> parameters.put(pair.group(1), pair.group(2)));
        if (parameters.containsKey("user") || parameters.containsKey("password")) {
            throw new ConfigurationException(
                    "Give the source's user and password as separate settings, not in its URL");
        }
        return new Address(
                parts.group(1),
                Objects.toString(parts.group(2), String.valueOf(usualPort)),
                Objects.toString(parts.group(3), ""),
                parameters);
    }

    /** The URL's parameters go to the connector's driver, so that it connects as securely as the URL says. */
    Map<String, String> properties() {
        Map<String, String> properties = new TreeMap<>(Map.of("database.hostname", host, "database.port", port));
        parameters.forEach((key, value) -> properties.put("driver." + key, value));
        return properties;
    }
}
