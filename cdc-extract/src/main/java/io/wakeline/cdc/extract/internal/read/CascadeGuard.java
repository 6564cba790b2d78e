package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Stops a consumer that ignores cascade notices from reading a table whose changes are incomplete without them. */
public final class CascadeGuard {
    private final Feed feed;
    private final Set<TableName> accepted = new HashSet<>();

    CascadeGuard(Feed feed) {
        this.feed = feed;
    }

    /** Returns the reason that such a consumer cannot read the table, if any. */
    public static Optional<String> refusal(TableSchema table) {
        return table.cascades().stream()
                .filter(cascade -> !cascade.accepted() && !table.wholeRows() && !table.eventsOnly())
                .findFirst()
                .map(cascade -> "The foreign key " + cascade.name() + " of " + table.table()
                        + " cascades, and the source does not send the rows that it changes. If the pipeline has a log, register that table with wholeRows, which logs them,"
                        + " or give the source consumersHandleCascades if your consumers can do without");
    }

    /**
     * Checks against the table's latest settings, so that a refused consumer can continue once the user has fixed them.
     */
    void check(LogEntry entry) {
        if (refusal(entry.schema()).isEmpty() || accepted.contains(entry.table())) {
            return;
        }
        TableSchema now = feed.latestTables().stream()
                .filter(table -> table.name().equals(entry.table()))
                .map(LoggedTable::schema)
                .findFirst()
                .orElse(entry.schema());
        ConfigurationException.throwIfAny(refusal(now).stream().toList());
        if (!now.cascades().isEmpty() && now.cascades().stream().allMatch(Cascade::accepted)) {
            accepted.add(entry.table());
        } else if (entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.CASCADE) {
            throw new ConfigurationException(
                    "A cascade has changed rows of " + entry.table() + " at " + entry.position()
                            + ", and the log has no change for them. Have that table loaded again for this consumer");
        }
    }
}
