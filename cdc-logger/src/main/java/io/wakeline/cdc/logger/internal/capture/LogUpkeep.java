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

/** What a log needs besides capturing, each at its own pace: requests, file switches and retention. */
final class LogUpkeep implements Upkeep {

    private static final Logger LOG = LoggerFactory.getLogger(LogUpkeep.class);
    private static final Duration TEND_INTERVAL = Duration.ofSeconds(1);

    private final EntryWriter out;
    private final StoreFollower store;
    private final CaptureProgress progress;
    private final Housekeeper housekeeper;
    private final RequestBox requests;
    private Deadline nextRequests = Deadline.now();
    private Deadline nextTending = Deadline.now();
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

    /** The cap never stops a transaction, since only its end can make room. */
    @Override
    public boolean makeRoom() {
        if (!out.inTransaction()) {
            store.commitIfDue();
        }
        if (out.inTransaction()) {
            if (nextSpaceCheck.passed()) {
                nextSpaceCheck = Deadline.after(INTERVAL);
                report(housekeeper.tendInsideTransaction());
            }
        } else if (pause.isPresent() || nextTending.passed() || housekeeper.isOverCap()) {
            nextTending = Deadline.after(TEND_INTERVAL);
            report(housekeeper.tend());
        }
        return pause.isEmpty();
    }

    private void report(Optional<String> now) {
        if (now.isPresent() && pause.isEmpty()) {
            LOG.warn(now.get());
        } else if (now.isEmpty() && pause.isPresent()) {
            LOG.info("There is room again, and capture goes on");
        }
        pause = now;
        progress.pausedBy(now);
    }
}
