package io.wakeline.cdc.postgres;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.testkit.SqlSourceContract;
import java.sql.Connection;
import java.sql.SQLException;

class PostgresContractTest extends SqlSourceContract {
    private final TestDatabase db = TestServer.shared().newDatabase();

    @Override
    protected ChangeSource newSource() {
        return db.source().build();
    }

    @Override
    protected Connection connect() throws SQLException {
        return db.connect();
    }

    @Override
    protected String schema() {
        return "public";
    }
}
