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

/**
 * Captures a database through one of Debezium's connectors. You must add that connector and the database's JDBC driver
 * as dependencies.
 */
public final class DebeziumSource implements ChangeSource {
    final Server server;

    private DebeziumSource(Server server) {
        this.server = server;
    }

    /** Returns a builder for SQL Server, given a URL such as {@code jdbc:sqlserver://localhost;databaseName=shop}. */
    public static Builder sqlServer(String url) {
        return builder(new SqlServerPreset(), url);
    }

    /** Returns a builder for Oracle, given a URL such as {@code jdbc:oracle:thin:@//localhost:1521/SHOP}. */
    public static Builder oracle(String url) {
        return builder(new OraclePreset(), url);
    }

    /** Returns a builder for Db2, given a URL such as {@code jdbc:db2://localhost:50000/SHOP}. */
    public static Builder db2(String url) {
        return builder(new Db2Preset(), url);
    }

    /** Returns a builder for any other relational Debezium connector, which your preset describes. */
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
                + (server.preset().sendsNewColumns() ? " except a new, empty column." : ".")
                + " After an unsupported change, or a new table, capture stops until you run: " + Remedies.reloadAll());
    }

    @Override
    public void drop(LogId log) {
        try (Connection connection = server.connect()) {
            server.preset().drop(connection, Server.idOf(log));
        } catch (SQLException failure) {
            throw Failures.of(failure, server.preset());
        }
    }

    /** Configures a source for the database at an ordinary JDBC URL. */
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

        /** Sets the database user that both the connector and Wakeline connect as. */
        public Builder user(String name) {
            user = name;
            return this;
        }

        /** Sets the database user's password. */
        public Builder password(String secret) {
            password = secret;
            return this;
        }

        /**
         * Passes a configuration property to the connector. {@link #build} rejects properties that Wakeline sets itself
         * or that would break a guarantee.
         */
        public Builder property(String key, String value) {
            properties.put(key, value);
            return this;
        }

        /** Validates the settings and returns the source. Does not connect to the database. */
        public DebeziumSource build() {
            Server server = new Server(preset, url, user, password, new TreeMap<>(properties));
            ConfigurationException.throwIfAny(ConnectorProperties.problems(server));
            return new DebeziumSource(server);
        }
    }
}
