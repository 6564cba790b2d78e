package io.wakeline.cdc.debezium;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.testkit.SqlSourceContract;
import java.sql.Connection;
import java.sql.SQLException;

class PostgresContractTest extends SqlSourceContract {
    private final TestDatabase database = TestServer.shared().newDatabase();

    @Override
    protected ChangeSource newSource() {
        return DebeziumSource.builder(new PostgresPreset(), database.url())
                .user("postgres")
                .build();
    }

    @Override
    protected Connection connect() throws SQLException {
        return database.connect();
    }

    @Override
    protected String schema() {
        return "public";
    }
}
