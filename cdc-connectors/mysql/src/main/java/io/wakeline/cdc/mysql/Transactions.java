package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns the binary log into whole committed transactions. The position moves only at the true end of a group. */
final class Transactions implements AutoCloseable {
    private static final int EVENTS_PER_POLL = 64;

    /** While only other tables change, the position is stored this often, so that it outlasts the purge of older files. */
    private static final Duration ADVANCE_INTERVAL = Duration.ofSeconds(1);

    /** Is notified of the tables that each transaction changes. */
    interface Watcher {
        /**
         * {@code transaction} is the place of the committing group. Returns whether a chunk of the table is being read.
         */
        boolean changes(TableName table, long transaction);

        /** Receives each new row of a table while a chunk of it is being read. */
        void wrote(Row row);

        /** A change to this table may have triggered a cascade. */
        void cascades(TableName parent, long transaction);

        /** Called before the changes of an XA transaction. */
        void commitsXa(String xid, long transaction);
    }

    private final TableTracker tracker;
    private final Progress progress;
    private final Charsets charsets;
    private final RowWriter rows;
    private final Replays replays;
    private final Watcher watcher;
    private final VisibilityGate gate;
    private volatile @Nullable EventStream stream;
    private @Nullable Group group;
    private boolean repeating;
    private boolean begun;
    private boolean idle;
    private boolean uncommitted;
    private Deadline nextAdvance = Deadline.after(ADVANCE_INTERVAL);
    private long place;

    Transactions(
            Server server,
            TableTracker tracker,
            Progress progress,
            Charsets charsets,
            KeyLiterals keys,
            Watcher watcher) {
        this.tracker = tracker;
        this.progress = progress;
        this.charsets = charsets;
        this.rows = new RowWriter(tracker, server, charsets, keys, watcher);
        this.replays = new Replays(server, charsets);
        this.watcher = watcher;
        this.gate = new VisibilityGate(server);
    }

    /** Reads up to the end of one transaction, and returns whether anything had arrived. */
    boolean poll(Duration patience, ChangeWriter out) {
        try {
            EventStream from = stream == null ? progress.open() : stream;
            stream = from;
            for (int count = 0; count < EVENTS_PER_POLL; count++) {
                if (group != null && group.events() == 0 && !repeating && !gate.admits(group)) {
                    return false;
                }
                Event event = from.next(idle ? patience : Duration.ZERO);
                idle = event == null || event.kind() == Event.Kind.HEARTBEAT;
                if (event != null && event.hasRows()) {
                    takeRows(event, from, out);
                } else if (event != null) {
                    take(event, from, out);
                }
                if (idle || group == null) {
                    break;
                }
            }
            if (group == null) {
                place = from.place();
                commitIfDue(out);
            }
            return !idle;
        } catch (ServerRefusal refusal) {
            throw refusal.code() == ServerRefusal.CANNOT_SEND_LOG
                    ? Gaps.of("The server cannot send its log from where this one ends, as after a purge. "
                            + refusal.getMessage())
                    : refusal;
        }
    }

    /** Whether it is between transactions, and has written all that the server's log has before this place. */
    boolean hasReached(long wanted) {
        return group == null && progress.isProven() && place >= wanted;
    }

    /** The place after the last complete group. */
    long place() {
        return place;
    }

    Optional<Instant> heldBack() {
        return gate.heldBack();
    }

    Optional<Instant> lastHeard() {
        return Optional.ofNullable(stream).map(EventStream::lastHeard);
    }

    /** Between transactions, stores what the tracker has changed. */
    void commitIfDue(ChangeWriter out) {
        if (tracker.takeDoubted() || !tracker.known().isSaved() || (uncommitted && nextAdvance.passed())) {
            commit(out);
        }
    }

    void commit(ChangeWriter out) {
        tracker.known().save(out);
        out.commit(progress.position().toBytes());
        uncommitted = false;
        nextAdvance = Deadline.after(ADVANCE_INTERVAL);
    }

    /** Any thread may call it. */
    void abort() {
        Optional.ofNullable(stream).ifPresent(EventStream::abort);
        replays.abort();
    }

    @Override
    public void close() {
        Optional.ofNullable(stream).ifPresent(EventStream::close);
    }

    /** Separate from the other events, so that the JIT compiles the row path only once. */
    private void takeRows(Event event, EventStream from, ChangeWriter out) {
        Group open = requireGroup(from);
        open.add(event, charsets);
        if (!repeating && open.isPlain()) {
            writeRows(event, open, out);
        }
    }

    private Group requireGroup(EventStream from) {
        if (group == null) {
            throw new WakelineException("The binary log has changes outside any transaction, in " + from.file());
        }
        return group;
    }

    private void take(Event event, EventStream from, ChangeWriter out) {
        switch (event.kind()) {
            case UNKNOWN ->
                throw new WakelineException("The binary log has an event of the unknown type " + event.type() + " in "
                        + from.file() + ", which may hold changes. Upgrade Wakeline");
            case HEARTBEAT -> {}
            case EARLIER_GTIDS -> progress.opens(event, from.file());
            case INCIDENT -> {
                if (progress.meetsIncident(from.place())) {
                    tracker.doubtAll("the server has made changes that its binary log lacks", out);
                }
                if (group != null && group.start().form() == GroupStart.Form.STATEMENT && group.events() == 0) {
                    end(group, from, out);
                }
            }
            case GTID -> {
                // A server that crashed can have left a group without its end.
                rollBack(out);
                group = new Group(GroupStart.of(event), from.start());
                repeating = progress.repeats(group);
            }
            case QUERY, TABLE_MAP, COMMIT, XA_PREPARE -> add(event, requireGroup(from), from, out);
            default -> Optional.ofNullable(group).ifPresent(open -> open.add(event, charsets));
        }
    }

    private void add(Event event, Group open, EventStream from, ChangeWriter out) {
        Group.Step step = open.add(event, charsets);
        if (step == Group.Step.NONE || step == Group.Step.CONTENT) {
            if (step == Group.Step.CONTENT && !repeating && open.isPlain()) {
                write(event, open, out);
            }
            return;
        } else if (!repeating) {
            finish(step, event, open, out);
        }
        end(open, from, out);
    }

    private void finish(Group.Step step, Event last, Group open, ChangeWriter out) {
        switch (step) {
            case WHOLE -> write(last, open, out);
            case ROLLBACK -> rollBack(out);
            case XA_PREPARE -> {
                tracker.known().prepare(open.xid(), placeOf(open));
                replays.hold(open);
            }
            case XA_COMMIT, XA_ROLLBACK -> {
                KnownTables.Prepared where = tracker.known().complete(open.xid());
                Group prepared = replays.release(open.xid());
                if (step == Group.Step.XA_COMMIT && where == null) {
                    tracker.doubtAll("an XA transaction has committed that was prepared before capture began", out);
                } else if (step == Group.Step.XA_COMMIT && where != null) {
                    watcher.commitsXa(open.xid(), open.place());
                    replays.replay(prepared, where, event -> write(event, open, out));
                }
            }
            default -> {
                if (!open.isPlain()) {
                    rollBack(out);
                    replays.replay(open, placeOf(open), event -> write(event, open, out));
                }
            }
        }
    }

    private KnownTables.Prepared placeOf(Group open) {
        return new KnownTables.Prepared(
                progress.gtids().toString(), open.start().gtid().toString());
    }

    private void write(Event event, Group open, ChangeWriter out) {
        switch (event.kind()) {
            case QUERY -> tracker.apply(Query.of(event, charsets), open.start().gtid(), () -> begin(open, out), out);
            case TABLE_MAP -> rows.map(event, out);
            default -> writeRows(event, open, out);
        }
    }

    private void writeRows(Event event, Group open, ChangeWriter out) {
        rows.rows(event, open.place(), () -> begin(open, out), out);
    }

    private void begin(Group open, ChangeWriter out) {
        if (!begun) {
            begun = true;
            // Marking a table stale may have opened a transaction in the logger. Commit it, since it holds wherever the
            // stream resumes.
            if (tracker.takeDoubted()) {
                commit(out);
            }
            out.begin(open.start().time(), open.place());
            out.identify(new SourceTransaction(open.start().gtid().toString(), ""));
        }
    }

    /** The group's changes to definitions are not undone here, so those tables are marked stale. */
    private void rollBack(ChangeWriter out) {
        if (begun) {
            begun = false;
            out.rollback();
            tracker.known()
                    .unsaved()
                    .forEach(table -> tracker.doubt(table, "a transaction that touched it was rolled back", out));
        }
    }

    private void end(Group open, EventStream from, ChangeWriter out) {
        group = null;
        rows.tidy();
        if (!repeating) {
            progress.pass(open, from.file());
            uncommitted = true;
        }
        if (tracker.takeDoubted() || begun) {
            commit(out);
        }
        begun = false;
    }
}
