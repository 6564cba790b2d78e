package io.wakeline.cdc.mysql;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The events under one GTID: a transaction, the prepared part of an XA transaction, or one statement. It tracks where
 * the group ends, and which events were rolled back to a savepoint.
 */
final class Group {
    private static final long MOST_KEPT_BYTES = 1 << 20;
    private static final int MOST_SAVEPOINTS = 1000;

    /** What an event means for its group. */
    enum Step {
        /** The event has no content and does not end the group. */
        NONE,
        /** It is a table map, some rows, or a statement. */
        CONTENT,
        /** It is the group's one statement. */
        WHOLE,
        COMMIT,
        ROLLBACK,
        XA_PREPARE,
        XA_COMMIT,
        XA_ROLLBACK
    }

    private final GroupStart start;
    private final long place;
    /** The latest savepoints, and those that an earlier pass over the group found missing. */
    private final Map<String, Long> savepoints = new LinkedHashMap<>();

    private final Set<String> sought = new HashSet<>();
    private boolean hasForgotten;
    private boolean missesSavepoints;
    private final RangeSet<Long> undone = TreeRangeSet.create();
    private @Nullable List<Event> kept = new ArrayList<>();
    private GroupStart.Form form;
    private String xid = "";
    private long events;
    private long bytes;

    Group(GroupStart start, long place) {
        this.start = start;
        this.place = place;
        this.form = start.form();
    }

    /**
     * Returns an empty group for another pass over the same events, which keeps the savepoints that this pass missed.
     */
    Group again() {
        Group next = new Group(start, place);
        next.sought.addAll(sought);
        return next;
    }

    /**
     * Whether the group rolled back to a savepoint that this pass had evicted. A pass with {@link #again} is then
     * needed to find what was undone.
     */
    boolean missesSavepoints() {
        return missesSavepoints;
    }

    GroupStart start() {
        return start;
    }

    /** Where it starts in this server's log. */
    long place() {
        return place;
    }

    String xid() {
        return xid;
    }

    /** Whether its events can be written as they come. If not, they have to be read again once it has committed. */
    boolean isPlain() {
        return form != GroupStart.Form.XA && undone.isEmpty();
    }

    /** Events count from 0. */
    boolean isUndone(long event) {
        return undone.contains(event);
    }

    long events() {
        return events;
    }

    /** Its events, unless they are too many to keep. */
    Optional<List<Event>> kept() {
        return Optional.ofNullable(kept);
    }

    long keptBytes() {
        return kept == null ? 0 : bytes;
    }

    Step add(Event event, Charsets charsets) {
        events++;
        bytes += event.size();
        kept = bytes > MOST_KEPT_BYTES ? null : kept;
        if (kept != null) {
            kept.add(event);
        }
        return switch (event.kind()) {
            case COMMIT -> Step.COMMIT;
            // MySQL logs a one-phase XA commit with this event too.
            case XA_PREPARE -> event.body().u8() == 0 ? Step.XA_PREPARE : Step.COMMIT;
            case QUERY -> add(Query.of(event, charsets));
            case TABLE_MAP, INSERTS, UPDATES, DELETES -> Step.CONTENT;
            default -> Step.NONE;
        };
    }

    /** The server writes these statements itself, in one spelling. */
    private Step add(Query query) {
        Tokens tokens = new Tokens(query);
        if (tokens.accept("begin")) {
            form = GroupStart.Form.TRANSACTION;
        } else if (tokens.accept("commit")) {
            return Step.COMMIT;
        } else if (tokens.accept("savepoint")) {
            remember(folded(tokens.name()));
        } else if (tokens.accept("rollback", "to")) {
            rollBackTo(folded(tokens.name()));
        } else if (tokens.accept("rollback")) {
            return Step.ROLLBACK;
        } else if (tokens.accept("xa")) {
            String verb = tokens.word();
            xid = query.sql()
                    .substring(query.sql().indexOf(' ', "XA ".length()) + 1)
                    .replaceFirst("(?i) one phase$", "")
                    .strip();
            form = verb.equals("start") ? GroupStart.Form.XA : form;
            boolean alone = form == GroupStart.Form.STATEMENT;
            return verb.equals("commit")
                    ? (alone ? Step.XA_COMMIT : Step.COMMIT)
                    : verb.equals("rollback") ? (alone ? Step.XA_ROLLBACK : Step.ROLLBACK) : Step.NONE;
        } else {
            return form == GroupStart.Form.STATEMENT ? Step.WHOLE : Step.CONTENT;
        }
        return Step.NONE;
    }

    private void remember(String savepoint) {
        savepoints.remove(savepoint);
        savepoints.put(savepoint, events);
        if (savepoints.size() > MOST_SAVEPOINTS + sought.size()) {
            hasForgotten = true;
            savepoints.remove(savepoints.keySet().stream()
                    .filter(name -> !sought.contains(name))
                    .findFirst()
                    .orElseThrow());
        }
    }

    /** The log lacks a savepoint that was set before the transaction's first change. */
    private void rollBackTo(String savepoint) {
        missesSavepoints |= hasForgotten && !savepoints.containsKey(savepoint) && sought.add(savepoint);
        undone.add(Range.closedOpen(savepoints.getOrDefault(savepoint, 0L), events));
    }

    /** The server compares the names of savepoints without their case and their accents. */
    private static String folded(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFD)
                .replaceAll("\\p{M}", "")
                .toUpperCase(Locale.ROOT);
    }
}
