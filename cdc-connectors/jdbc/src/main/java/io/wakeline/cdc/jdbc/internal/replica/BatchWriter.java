package io.wakeline.cdc.jdbc.internal.replica;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.session.Attempt;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.BulkWriter;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.TableBatch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes the batches of several tables together. */
final class BatchWriter {
    /** A batch whose values its writer has checked. */
    record Part(TableWriter writer, TableBatch batch) {}

    /** An update of a key in a history takes up to three writes. The end of a load may take any number. */
    private static final int MAX_ALONE = 3;

    private BatchWriter() {}

    /** Throws a {@link BatchRefusedException} if the target refuses any of several changes. */
    static void write(Session session, List<Part> parts) throws SQLException {
        List<Change> first = parts.get(0).batch().changes();
        if (parts.size() == 1
                && first.size() <= MAX_ALONE
                && parts.get(0).batch().hasOneCause()) {
            parts.get(0).writer().writeAlone(parts.get(0).batch());
            return;
        }
        try {
            writeTogether(session, parts);
        } catch (SQLException failure) {
            WakelineException translated = session.translate(failure, "applying the " + first.get(0), List.of());
            throw session.isTransient(failure) ? translated : new BatchRefusedException(translated);
        } catch (ChangeRefusedException | DriftException ofNetChange) {
            // A net change may combine several changes, of which only one is at fault.
            throw new BatchRefusedException(ofNetChange);
        }
    }

    /**
     * Tries updates in bulk first, since they seldom move a unique value from one row to another. On failure, writes
     * them in order.
     */
    private static void writeTogether(Session session, List<Part> parts) throws SQLException {
        Connection connection = session.connection();
        BulkWriter bulk = session.dialect.bulkWriter(connection).orElse(null);
        Map<Boolean, List<Part>> byRisk = parts.stream()
                .collect(Collectors.partitioningBy(
                        part -> bulk != null && part.writer().mayConflict(part.batch())));
        List<Part> risky = requireNonNull(byRisk.get(true));
        boolean done = !risky.isEmpty()
                && Attempt.of(connection, session.dialect, () -> writeUnordered(session, risky))
                        .isEmpty();
        for (Part part : done ? requireNonNull(byRisk.get(false)) : parts) {
            part.writer().write(part.batch(), bulk);
        }
        if (bulk != null) {
            bulk.flush();
        }
    }

    private static void writeUnordered(Session session, List<Part> parts) throws SQLException {
        BulkWriter bulk = session.dialect.bulkWriter(session.connection()).orElseThrow();
        for (Part part : parts) {
            part.writer().writeUnordered(part.batch(), bulk);
        }
        bulk.flush();
    }
}
