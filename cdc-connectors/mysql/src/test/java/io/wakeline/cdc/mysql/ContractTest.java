package io.wakeline.cdc.mysql;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.testkit.SqlSourceContract;
import java.sql.Connection;
import java.sql.SQLException;

class ContractTest extends SqlSourceContract {
    private final Maria database = newDatabase();

    Maria newDatabase() {
        return new Maria();
    }

    @Override
    protected ChangeSource newSource() {
        return database.source().build();
    }

    @Override
    protected Connection connect() throws SQLException {
        return database.connect();
    }

    @Override
    protected String schema() {
        return database.name();
    }
}
