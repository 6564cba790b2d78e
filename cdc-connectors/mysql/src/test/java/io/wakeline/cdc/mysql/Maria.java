package io.wakeline.cdc.mysql;

import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** A database on a MariaDB server. */
record Maria(TestMariaDb server, String name) {
    Maria() {
        this(TestMariaDb.shared());
    }

    Maria(TestMariaDb server) {
        this(server, server.newDatabase());
    }

    String url() {
        return server.url(name);
    }

    MySqlSource.Builder source() {
        return MySqlSource.builder(url());
    }

    /** On one connection. A script may have several statements. */
    void run(String... scripts) {
        Queries.run(url() + "&allowMultiQueries=true", scripts);
    }

    List<String> rows(String query) {
        return Queries.rows(url(), query);
    }

    Connection connect() throws SQLException {
        return DriverManager.getConnection(url());
    }

    Captured capture(Path directory, String tables) {
        return new Captured(directory, source().build(), name + "." + tables);
    }
}
