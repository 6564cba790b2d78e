package io.wakeline.cdc.postgres;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;

/**
 * Keeps the stream from standing in for a synchronous standby. If {@code synchronous_standby_names} has a {@code *} or our
 * connection's name, the server takes us for one once we report a flushed position: commits would wait for us, while we
 * wait for them to become visible. So there the
 * stream reports none, and every few seconds it is closed for a moment, to move the slot on by hand.
 */
final class StandbyRole {
    static final String TAKES_US = """
            select array['*', lower(current_setting('application_name'))]
                && array(select btrim(name, ' "') from regexp_split_to_table(lower(current_setting('synchronous_standby_names')), '[,()]') name)""";

    private static final Duration PAUSE = Duration.ofSeconds(10);
    private static final int STREAMING_PER_ADVANCE = 20;

    /** A temporary slot cannot be moved, only replaced, and that is a gap for its consumer. So it may keep this much WAL first. */
    private static final long TEMPORARY_BYTES = 256 << 20;

    private final Database database;
    private final Slot slot;
    private final SourceSettings settings;
    private boolean declined;
    private long advanced;
    private Deadline nextAdvance = Deadline.after(PAUSE);

    StandbyRole(Database database, Slot slot, SourceSettings settings) {
        this.database = database;
        this.slot = slot;
        this.settings = settings;
    }

    /** Reads the server's setting, which can change at any time. */
    void review() {
        declined = database.queryOne(TAKES_US, row -> row.getBoolean(1));
    }

    /** Whether the stream must not report a flushed position. */
    boolean isDeclined() {
        return declined;
    }

    boolean isAdvanceDue(long durable) {
        if (slot.isTemporary()) {
            advanced = declined && advanced > 0 ? advanced : durable;
            return durable - advanced > TEMPORARY_BYTES;
        }
        return declined && durable > advanced && nextAdvance.passed();
    }

    /** The stream must be closed. */
    void advance(long durable) {
        if (declined && durable > advanced && !slot.isTemporary()) {
            Stopwatch advancing = Stopwatch.createStarted();
            slot.advance(durable, settings);
            advanced = durable;
            nextAdvance =
                    Deadline.after(Comparators.max(PAUSE, advancing.elapsed().multipliedBy(STREAMING_PER_ADVANCE)));
        }
    }
}
