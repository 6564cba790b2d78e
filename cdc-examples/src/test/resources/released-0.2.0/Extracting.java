import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.extract.ChangeReader;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Transaction;
import io.wakeline.cdc.logger.ChangeLog;
import java.nio.file.Path;
import java.time.Duration;

/** Ways to read the log that {@link QuickStart} wrote. */
public final class Extracting {
    private Extracting() {}

    public static void main(String[] args) {
        ChangeLog log = ChangeLog.open(Path.of("data"));
        byTransaction(log);
        throughAMap(log);
        inALoop(log);
    }

    private static void byTransaction(ChangeLog log) {
        try (Extraction changes = Extraction.builder(log)
                .name("audit")
                .endAfterIdle(Duration.ofSeconds(1))
                .continuous()) {
            for (Transaction transaction : changes.transactions()) {
                for (Change change : transaction) {
                    System.out.println(transaction.number() + ": " + change.row());
                }
                changes.commit();
            }
        }
    }

    private static void throughAMap(ChangeLog log) {
        ExtractionMap map = ExtractionMap.of("public.orders")
                .columns("id", "total")
                .rename("total", "amount")
                .withChangeIndicators("total");
        try (Extraction changes = Extraction.builder(log).map(map).batch()) {
            for (Change change : changes) {
                Cell amount = change.row().cell("amount");
                if (amount.hasValue() && !amount.isSpecial()) {
                    System.out.println(amount.asDecimal());
                }
            }
        }
    }

    private static void inALoop(ChangeLog log) {
        try (ChangeReader reader = ChangeReader.builder(log).name("mine").open()) {
            Duration patience = Duration.ofSeconds(1);
            for (var next = reader.poll(patience); next.isPresent(); next = reader.poll(patience)) {
                if (next.get() instanceof Change change) {
                    System.out.println(change.key());
                }
                if (!reader.inTransaction()) {
                    reader.commit(next.get().position());
                }
            }
        }
    }
}
