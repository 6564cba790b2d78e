package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.logger.internal.requests.RequestBox;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.store.Housekeeper;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The log's periodic maintenance, each task at its own interval: requests, segment switches and retention. */
final class LogUpkeep implements Upkeep {

    private static final Logger LOG = LoggerFactory.getLogger(LogUpkeep.class);
    private static final Duration MAINTENANCE_INTERVAL = Duration.ofSeconds(1);

    private final EntryWriter out;
    private final StoreFollower store;
    private final CaptureProgress progress;
    private final Housekeeper housekeeper;
    private final RequestBox requests;
    private Deadline nextRequests = Deadline.now();
    private Deadline nextMaintenance = Deadline.now();
    private Deadline nextSpaceCheck = Deadline.now();
    private Optional<String> pause = Optional.empty();

    LogUpkeep(LogWriter writer, EntryWriter out, CapturedTables tables, StoreFollower store, CaptureProgress progress) {
        this.out = out;
        this.store = store;
        this.progress = progress;
        this.housekeeper = new Housekeeper(writer);
        this.requests = new RequestBox(writer, tables, store, progress);
    }

    @Override
    public void serveRequests(Urgency urgency) {
        if (urgency == Urgency.NOW || nextRequests.passed()) {
            nextRequests = Deadline.after(INTERVAL);
            requests.serve();
        }
    }

    /** The size cap never pauses an open transaction, because space can be freed only after it ends. */
    @Override
    public boolean makeRoom() {
        if (!out.inTransaction()) {
            store.commitIfDue();
        }
        if (out.inTransaction()) {
            if (nextSpaceCheck.passed()) {
                nextSpaceCheck = Deadline.after(INTERVAL);
                report(housekeeper.maintainInsideTransaction());
            }
        } else if (pause.isPresent() || nextMaintenance.passed() || housekeeper.isOverCap()) {
            nextMaintenance = Deadline.after(MAINTENANCE_INTERVAL);
            report(housekeeper.maintain());
        }
        return pause.isEmpty();
    }

    private void report(Optional<String> now) {
        if (now.isPresent() && pause.isEmpty()) {
            LOG.warn(now.get());
        } else if (now.isEmpty() && pause.isPresent()) {
            LOG.info("There is room again, so capture resumes");
        }
        pause = now;
        progress.pausedBy(now);
    }
}
