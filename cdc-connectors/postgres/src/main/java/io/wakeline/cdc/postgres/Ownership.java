package io.wakeline.cdc.postgres;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.spi.RetryableException;
import java.util.function.BooleanSupplier;

/**
 * Keeps a process that has lost the lease on a shared stream from changing what the new holder owns. Each transaction
 * that locks a table for the log also takes a shared advisory lock, called its mark. So any session can find the
 * transaction, even behind a proxy that hides the server's process ids.
 */
record Ownership(LogId log, BooleanSupplier isHeld) {
    private static final int MARK = 2;

    void require() {
        if (!isHeld.getAsBoolean()) {
            throw new RetryableException("Another process may have taken over.");
        }
    }

    /** The call that marks a transaction. */
    String marking() {
        return "pg_advisory_xact_lock_shared((" + (int) (log.value() >> Integer.SIZE) + ")::int, (" + (int) log.value()
                + ")::int)";
    }

    /**
     * Takes the mark before it checks the lease, so a process that takes over after the check finds and ends this
     * transaction.
     */
    void execute(Database database, Runnable statements) {
        database.inTransaction(() -> {
            database.execute("select " + marking());
            require();
            statements.run();
            return statements;
        });
    }

    /** Ends the marked transactions of all other connections. */
    void endOtherTransactions(Database database) {
        require();
        Locks.terminate(database, Locks.advisoryHolders(log, MARK));
    }

    /** Whether any session is waiting for a table that a marked transaction has locked. */
    boolean blocksOthers(Database database) {
        return !database.query(
                        "select from pg_locks where not granted and locktype = 'relation' and pg_blocking_pids(pid) && array("
                                + Locks.advisoryHolders(log, MARK) + ") limit 1",
                        row -> true)
                .isEmpty();
    }
}
