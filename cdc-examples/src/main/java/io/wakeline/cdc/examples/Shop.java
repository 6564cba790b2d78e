package io.wakeline.cdc.examples;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A small shop's database, in a PostgreSQL that lives as long as this object. */
final class Shop implements AutoCloseable {
    static final String SCHEMA = """
            create table customers (id int primary key, name text not null, card text);
            create table orders (id int primary key, customer int references customers, status text, total numeric(8,2));
            alter table orders replica identity full;
            insert into customers values (1, 'Corner Cafe', '4111'), (2, 'Book Nook', null);
            insert into orders values (100, 1, 'shipped', 12.50);""";

    private final EmbeddedPostgres postgres;

    Shop(Path directory) throws IOException {
        postgres = EmbeddedPostgres.builder()
                .setOverrideWorkingDirectory(directory.resolve("binaries").toFile())
                .setDataDirectory(directory.resolve("postgres"))
                .setLocaleConfig("locale", "C")
                .setPGStartupWait(Duration.ofMinutes(1))
                .setServerConfig("wal_level", "logical")
                .start();
    }

    String url(String database) {
        return postgres.getJdbcUrl("postgres", database);
    }

    List<String> orders(String database) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url(database));
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("select orders::text from orders order by id")) {
            List<String> orders = new ArrayList<>();
            while (rows.next()) {
                orders.add(rows.getString(1));
            }
            return orders;
        }
    }

    void run(String sql) throws SQLException {
        try (Connection connection = postgres.getPostgresDatabase().getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    public void close() throws IOException {
        postgres.close();
    }
}
