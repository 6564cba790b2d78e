package io.wakeline.cdc.jdbc.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import io.wakeline.cdc.support.Secrets;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A target's URL. Drivers log a URL that they cannot parse, and quote it in errors. So for the built-in drivers,
 * secrets are moved from the URL to properties.
 */
record JdbcUrl(String withoutSecrets, Properties properties) {
    private static final Pattern KNOWN = Pattern.compile("(?s)jdbc:(postgresql|mariadb|mysql):.*");

    private static final String MYSQL = "jdbc:mysql:";
    private static final Pattern PREFERS_TLS = Pattern.compile("(?i)(?<=[?&])sslMode=preferred(&|$)");
    private static final Pattern SETS_TLS = Pattern.compile("(?i)[?&](sslMode|useSsl)=");

    static JdbcUrl parse(String url) throws SQLException {
        Properties properties = new Properties();
        Matcher driver = KNOWN.matcher(url);
        if (!driver.matches()) {
            return new JdbcUrl(url, properties);
        }
        String[] parts = url.split("\\?", 2);
        if (Secrets.isMisplacedIn(url)) {
            throw new SQLException(
                    "Its URL has a password that is not a parameter of its own. Set user and password separately");
        }
        boolean postgres = driver.group(1).equals("postgresql");
        if (postgres && parts[0].contains(",")) {
            properties.setProperty("targetServerType", "preferPrimary");
        }
        StringJoiner kept = new StringJoiner("&", "?", "").setEmptyValue("");
        for (String parameter : parts.length == 1 ? new String[0] : parts[1].split("&", -1)) {
            String[] pair = parameter.split("=", 2);
            if (pair.length == 1 || !Secrets.SETTING.matcher(pair[0] + "=").find()) {
                kept.add(parameter);
            } else {
                properties.setProperty(pair[0], driver.group(1).equals("mariadb") ? pair[1] : decoded(pair[1]));
            }
        }
        return new JdbcUrl(parts[0] + kept, properties);
    }

    /** DriverManager would show the URL in its errors, and cannot see a plug-in's driver. */
    Connection connect(Properties credentials) throws SQLException {
        Properties all = new Properties();
        all.putAll(credentials);
        all.putAll(properties);
        // PostgreSQL's driver would wait forever for a server that accepts the connection and then never answers.
        boolean limitsLogin =
                withoutSecrets.startsWith("jdbc:postgresql:") && !withoutSecrets.contains("socketTimeout=");
        if (limitsLogin) {
            all.setProperty("socketTimeout", "30");
        }
        for (Driver driver : ServiceLoader.load(Driver.class)) {
            if (driver.acceptsURL(withoutSecrets)) {
                Connection connection = driver.connect(withoutSecrets, all);
                if (limitsLogin) {
                    connection.setNetworkTimeout(Runnable::run, 0);
                }
                return connection;
            }
        }
        if (withoutSecrets.startsWith(MYSQL)) {
            return connectWithMariaDbDriver(credentials);
        }
        throw new SQLException(
                "No JDBC driver takes this URL. Check it, and add its driver as a dependency or to the plugins folder");
    }

    /**
     * Tries TLS, then plain text. A MySQL URL means to encrypt if the server can, and MariaDB's driver has no such
     * mode.
     */
    private Connection connectWithMariaDbDriver(Properties credentials) throws SQLException {
        String url = "jdbc:mariadb:"
                + PREFERS_TLS.matcher(withoutSecrets.substring(MYSQL.length())).replaceFirst("");
        if (!SETS_TLS.matcher(url).find()) {
            try {
                return new JdbcUrl(url + (url.contains("?") ? "&" : "?") + "sslMode=trust", properties)
                        .connect(credentials);
            } catch (SQLException failure) {
                if (Throwables.getCausalChain(failure).stream()
                        .noneMatch(cause ->
                                String.valueOf(cause.getMessage()).contains("ssl not enabled in the server"))) {
                    throw failure;
                }
            }
        }
        return new JdbcUrl(url, properties).connect(credentials);
    }

    @Override
    public String toString() {
        return Secrets.address(withoutSecrets);
    }

    private static String decoded(String value) throws SQLException {
        try {
            return URLDecoder.decode(value, UTF_8);
        } catch (IllegalArgumentException quotingIt) {
            throw new SQLException(
                    "A password in its URL has a '%' that is not written %25. Set user and password separately");
        }
    }
}
