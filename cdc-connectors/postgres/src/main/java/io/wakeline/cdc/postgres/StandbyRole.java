package io.wakeline.cdc.postgres;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;

/**
 * Keeps the stream from acting as a synchronous standby. If {@code synchronous_standby_names} has a {@code *} or our
 * connection's name, the server treats us as a standby once we report a flushed position. Commits would then wait for
 * us, while we wait for them to become visible. On such a server the stream reports no flushed position. Instead, it is
 * closed briefly every few seconds, and the slot is advanced with SQL.
 */
final class StandbyRole {
    static final String NAMED_AS_STANDBY = """
            select array['*', lower(current_setting('application_name'))]
                && array(select btrim(name, ' "') from regexp_split_to_table(lower(current_setting('synchronous_standby_names')), '[,()]') name)""";

    private static final Duration PAUSE = Duration.ofSeconds(10);
    private static final int STREAMING_PER_ADVANCE = 20;

    /**
     * A temporary slot cannot be advanced, only replaced, which is a gap for its consumer. So it may retain this much
     * WAL first.
     */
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
        declined = database.queryOne(NAMED_AS_STANDBY, row -> row.getBoolean(1));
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

    /** Call it only while the stream is closed. */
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
