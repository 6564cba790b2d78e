package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.UnreadableCommit;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Holds a transaction back until other sessions can read it. The server sends a commit before it is visible, and under
 * semi-synchronous replication it stays invisible while the server waits for a replica. One query covers everything
 * committed before it, so a stream that is behind rarely has to ask.
 */
final class VisibilityGate {
    /**
     * MariaDB ends an XA transaction a moment after its place is visible. After this time, a new transaction may have
     * reused its id.
     */
    private static final Duration XA_MOMENT = Duration.ofSeconds(1);

    private final Server server;
    private @Nullable Gtids committed;
    private long committedPlace;
    private Deadline xaSettled = Deadline.now();
    private @Nullable UnreadableCommit held;

    VisibilityGate(Server server) {
        this.server = server;
    }

    /** Where MariaDB's snapshot stands in its log. Outside a transaction, that is after the last visible commit. */
    static long snapshotPlace(Link link) {
        Map<String, String> status = link.rows("show session status like 'binlog_snapshot_%'").stream()
                .collect(Collectors.toMap(row -> row.get(0).toLowerCase(Locale.ROOT), row -> row.get(1)));
        return Server.place(
                status.getOrDefault("binlog_snapshot_file", ""),
                Long.parseLong(status.getOrDefault("binlog_snapshot_position", "")));
    }

    /** Whether the group is visible. If not, it pauses briefly and returns false, and the caller must retry. */
    boolean admits(Group group) {
        if (server.flavor() == Flavor.MARIADB
                ? isVisibleInMariaDb(group)
                : isVisibleInMySql(group.start().gtid())) {
            held = null;
            return true;
        }
        held = held == null ? new UnreadableCommit(group.start().time()) : held;
        held.pause();
        return false;
    }

    Optional<Instant> heldBack() {
        return Optional.ofNullable(held).map(UnreadableCommit::committedAt);
    }

    /** MySQL counts a GTID as executed once its engine has committed it. */
    private boolean isVisibleInMySql(Gtid gtid) {
        if (gtid.equals(Gtid.ANONYMOUS) || (committed != null && committed.contains(gtid))) {
            return true;
        }
        committed = server.gtids(server.link());
        return committed.contains(gtid);
    }

    /** A migration keeps its table locked until it has ended, so no session can read the table as it was. */
    private boolean isVisibleInMariaDb(Group group) {
        String xa = group.start().completedXa();
        if (group.start().form() == GroupStart.Form.STATEMENT && xa.isEmpty()) {
            return true;
        } else if (group.place() >= committedPlace) {
            committedPlace = snapshotPlace(server.link());
            xaSettled = Deadline.after(XA_MOMENT);
        }
        return group.place() < committedPlace
                && (xa.isEmpty()
                        || xaSettled.passed()
                        || server.link().rows("xa recover format = 'sql'").stream()
                                .noneMatch(row -> hexOf(row.get(3)).equals(xa)));
    }

    /** The server prints each of an id's two parts in quotes, as text if that is plain and else as hexadecimal digits. */
    private static String hexOf(String printed) {
        return Pattern.compile("(X?)'([^']*)'")
                .matcher(printed)
                .results()
                .map(part -> part.group(1).isEmpty()
                        ? HexFormat.of().formatHex(part.group(2).getBytes(UTF_8))
                        : part.group(2).toLowerCase(Locale.ROOT))
                .collect(Collectors.joining());
    }
}
