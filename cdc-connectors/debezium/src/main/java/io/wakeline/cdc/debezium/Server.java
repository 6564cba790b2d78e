package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.ServiceLoader;

/** A database, its preset and the user's settings. Its {@code toString} shows none of them. */
record Server(Preset preset, String url, String user, String password, Map<String, String> properties) {
    Connection connect() {
        try {
            Class.forName(preset.connectorClass());
            // On its own, DriverManager finds only the drivers that were visible to its first caller.
            ServiceLoader.load(Driver.class, Server.class.getClassLoader()).forEach(driver -> {});
            DriverManager.getDriver(url);
        } catch (ClassNotFoundException | SQLException missing) {
            throw new ConfigurationException("This source needs " + preset.coordinates()
                    + ". Add them as dependencies, or to the plugins folder");
        }
        try {
            Connection connection = DriverManager.getConnection(url, user, password);
            connection.setNetworkTimeout(Runnable::run, (int) BridgeSession.TIMEOUT.toMillis());
            return connection;
        } catch (SQLException failure) {
            throw Failures.of(failure, preset);
        }
    }

    /**
     * The name for everything that belongs to one log: objects on the server, and the connector's threads and metrics.
     */
    static String idOf(LogId log) {
        return "wakeline_" + log.toString().replace("-", "");
    }

    @Override
    public String toString() {
        return preset.connectorClass();
    }
}
