package io.wakeline.cdc.postgres;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.spi.RetryableException;
import java.util.function.BooleanSupplier;

/** Keeps a process that has lost a shared stream from changing what is now another's. */
record Ownership(LogId log, BooleanSupplier isHeld) {
    void require() {
        if (!isHeld.getAsBoolean()) {
            throw new RetryableException("Another process may have taken over.");
        }
    }

    /** The mark comes before the question, so whoever takes over after the answer ends this transaction. */
    void execute(Database database, String statements) {
        database.inTransaction(() -> {
            database.execute("select " + PostgresLease.marking(log));
            require();
            database.execute(statements);
            return statements;
        });
    }
}
