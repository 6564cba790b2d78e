package io.wakeline.cdc.mysql;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.support.Secrets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The parts of a JDBC URL. Its database only names the lease, because each registration names its own. */
record Address(List<HostAndPort> hosts, String database, Map<String, String> parameters) {
    private static final int USUAL_PORT = 3306;
    private static final String HOST = "(?:\\[[\\p{XDigit}:.]+]|[\\w.-]+)(?::\\d{1,5})?";
    private static final Pattern URL = Pattern.compile(
            "jdbc:(?:mariadb|mysql):(?:sequential:)?//(" + HOST + "(?:," + HOST + ")*)(?:/([^?]*))?(?:\\?(.*))?");

    static Address of(String url) {
        Matcher parts = URL.matcher(url.strip());
        Map<String, String> parameters = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        try {
            if (!parts.matches() || Secrets.isMisplacedIn(url)) {
                throw new IllegalArgumentException();
            }
            Splitter.on('&')
                    .omitEmptyStrings()
                    .split(Objects.toString(parts.group(3), ""))
                    .forEach(pair -> {
                        List<String> halves = Splitter.on('=').limit(2).splitToList(pair);
                        parameters.put(halves.get(0), halves.size() == 1 ? "true" : halves.get(1));
                    });
            return new Address(
                    Splitter.on(',')
                            .splitToStream(parts.group(1))
                            .map(host -> HostAndPort.fromString(host).withDefaultPort(USUAL_PORT))
                            .toList(),
                    Objects.toString(parts.group(2), ""),
                    parameters);
        } catch (IllegalArgumentException malformed) {
            throw new ConfigurationException(
                    "The source's URL must look like jdbc:mariadb://host:3306/database. Set the user and password separately");
        }
    }

    String parameter(String name) {
        return parameters.getOrDefault(name, "");
    }

    /** Shows no parameter, since one may be a secret. */
    @Override
    public String toString() {
        return Joiner.on(',').join(hosts);
    }
}
