package io.wakeline.cdc.postgres;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which transactions a snapshot sees. The stream gives their ids in 32 bits, which wrap around.
 *
 * @param next it sees none from this on
 * @param open those before that which it does not see
 */
record Visibility(int next, Set<Integer> open) {
    /** Inside a transaction of one snapshot, it is that one's. */
    static Visibility now(Database database) {
        String[] parts =
                database.plainText("select pg_catalog.pg_current_snapshot()").split(":", -1);
        return new Visibility(
                (int) Long.parseLong(parts[1]),
                Stream.of(parts[2].split(","))
                        .filter(id -> !id.isEmpty())
                        .map(id -> (int) Long.parseLong(id))
                        .collect(Collectors.toSet()));
    }

    boolean sees(long xid) {
        return (int) xid - next < 0 && !open.contains((int) xid);
    }
}
