package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Captures a database through one of Debezium's connectors, which the user adds as a dependency, with its driver. */
public final class DebeziumSource implements ChangeSource {
    final Server server;

    private DebeziumSource(Server server) {
        this.server = server;
    }

    /** For a URL such as {@code jdbc:sqlserver://localhost;databaseName=shop}. */
    public static Builder sqlServer(String url) {
        return builder(new SqlServerPreset(), url);
    }

    /** For a URL such as {@code jdbc:oracle:thin:@//localhost:1521/SHOP}. */
    public static Builder oracle(String url) {
        return builder(new OraclePreset(), url);
    }

    /** For a URL such as {@code jdbc:db2://localhost:50000/SHOP}. */
    public static Builder db2(String url) {
        return builder(new Db2Preset(), url);
    }

    /** For any other relational connector. */
    public static Builder builder(Preset preset, String url) {
        return new Builder(preset, url);
    }

    @Override
    public SourceSession open(SourceContext context) {
        return new BridgeSession(server, context);
    }

    @Override
    public List<String> advise(Optional<LogId> log) {
        return List.of("This source loads all of its tables together, and follows no schema change"
                + (server.preset().sendsNewColumns() ? " but a new, empty column." : ".")
                + " After one, or a new table, capture stops until you run: " + Remedies.reloadAll());
    }

    @Override
    public void drop(LogId log) {
        try (Connection connection = server.connect()) {
            server.preset().drop(connection, Server.idOf(log));
        } catch (SQLException failure) {
            throw Failures.of(failure, server.preset());
        }
    }

    /** Takes the JDBC URL that any client of the database would. */
    public static final class Builder {
        private final Preset preset;
        private final String url;
        private final Map<String, String> properties = new TreeMap<>();
        private String user = "";
        private String password = "";

        private Builder(Preset preset, String url) {
            this.preset = preset;
            this.url = url;
        }

        /** The user that the connector and Wakeline connect as. */
        public Builder user(String name) {
            user = name;
            return this;
        }

        /** That user's password. */
        public Builder password(String secret) {
            password = secret;
            return this;
        }

        /** Passes a property to the connector. {@link #build} refuses one that would break a guarantee. */
        public Builder property(String key, String value) {
            properties.put(key, value);
            return this;
        }

        /** Connects to nothing. */
        public DebeziumSource build() {
            Server server = new Server(preset, url, user, password, new TreeMap<>(properties));
            ConfigurationException.throwIfAny(ConnectorProperties.problems(server));
            return new DebeziumSource(server);
        }
    }
}
