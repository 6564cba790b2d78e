package io.wakeline.cdc.debezium;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.testkit.SqlSourceContract;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

class MariaDbContractTest extends SqlSourceContract {
    private final Maria database = new Maria();

    @Override
    protected ChangeSource newSource() {
        return database.source().build();
    }

    @Override
    protected Connection connect() throws SQLException {
        return DriverManager.getConnection(database.url());
    }

    @Override
    protected String schema() {
        return database.name;
    }
}
