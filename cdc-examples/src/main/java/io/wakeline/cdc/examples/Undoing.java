package io.wakeline.cdc.examples;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Transaction;
import io.wakeline.cdc.extract.TransactionSummary;
import io.wakeline.cdc.extract.Undo;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.ChangeSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;

/** Prints the SQL that reverses the largest delete of orders in the log that {@link QuickStart} wrote. */
public final class Undoing {
    private Undoing() {}

    public static void main(String[] args) throws IOException {
        ChangeLog log = ChangeLog.open(Path.of("data"));
        ChangeSource source = PostgresSource.builder(args[0]).build();
        Appendable script = System.out;
        try (Extraction orders = Extraction.builder(log)
                .include("public.orders")
                .operations(Operation.DELETE)
                .batch()) {
            TransactionSummary largest = orders.transactionStream()
                    .map(Transaction::summarize)
                    .max(Comparator.comparingLong(TransactionSummary::rows))
                    .orElseThrow();
            Undo.of(log, source, largest.number()).writeTo(script);
        }
    }
}
