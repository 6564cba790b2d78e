package io.wakeline.cdc.mysql;

import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testkit.testing.Captured;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** A database on a MariaDB or MySQL server. */
record Maria(TestMariaDb server, String name) {
    Maria() {
        this(TestMariaDb.shared());
    }

    Maria(TestMariaDb server) {
        this(server, server.newDatabase());
    }

    /** On the shared server of this kind: {@code MariaDB}, or a version of MySQL such as 8.4. */
    static Maria on(String kind) {
        return kind.equals("MariaDB") ? new Maria() : new Maria(TestMariaDb.sharedMySql(kind));
    }

    /** A table of the numbers from the first to the last, in the column {@code seq}. MariaDB has such tables built in. */
    String sequence(int first, int last) {
        return server.isMariaDb()
                ? "seq_" + first + "_to_" + last
                : "(select seq + " + (first - 1) + " seq from json_table(concat('[0', repeat(',0', " + (last - first)
                        + "), ']'), '$[*]' columns (seq for ordinality)) counted) numbers";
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

    /** Runs a script with the command-line client, which goes on after an error. Returns the errors. */
    String runWithClient(Path folder, String script) {
        try {
            Path file = Files.writeString(Files.createTempFile(folder, "script", ".sql"), script);
            Programs.Run client = Programs.start(
                    folder,
                    List.of(
                            "sh",
                            "-c",
                            "mariadb --no-defaults --force --skip-ssl -h 127.0.0.1 -P $1 -u root < \"$0\"",
                            file.toString(),
                            Integer.toString(server.port())));
            client.status();
            return client.error();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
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
