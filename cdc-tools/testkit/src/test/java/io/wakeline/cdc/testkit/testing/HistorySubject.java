package io.wakeline.cdc.testkit.testing;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.spi.ChangeSource;
import java.util.List;
import java.util.Random;

/**
 * A database with the table {@code public.t} for a {@link LoadHistory}. Besides any key columns it has {@code k}, the number
 * that the key is made from, {@code v} and {@code prev}, the number of the row's last write and of the one before, and
 * {@code big}, a text that is so large that an update leaves it out.
 */
public interface HistorySubject {
    /** One statement. With no old key it inserts, and with no new one it deletes. A null text stays as it is. */
    record Write(Integer from, Integer to, long v, long prev, String big) {}

    ChangeSource source();

    void commit(List<Write> writes);

    void truncate();

    /** Changes the table's columns, in a way that may or may not take a load. */
    void migrate(Random luck);

    /** The number that the key of a row, old or new, is made from. */
    int numberOf(Row row);
}
