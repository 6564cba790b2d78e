package io.wakeline.cdc.debezium;

import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;

/** A new database on the shared MariaDB server. */
final class Maria {
    final String name = TestMariaDb.shared().newDatabase();

    String url() {
        return TestMariaDb.shared().url(name);
    }

    String address() {
        return url().replace("?user=root", "");
    }

    DebeziumSource.Builder source() {
        return DebeziumSource.mariaDb(address()).user("root");
    }

    void run(String... statements) {
        Queries.run(url(), statements);
    }
}
