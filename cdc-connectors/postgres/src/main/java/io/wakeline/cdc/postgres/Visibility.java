package io.wakeline.cdc.postgres;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which transactions a snapshot sees. The stream gives their ids in 32 bits, which wrap around.
 *
 * @param next transactions with this id or a later one are not visible
 * @param open the earlier transactions that are not visible
 */
record Visibility(int next, Set<Integer> open) {
    /** Inside a repeatable read transaction, this returns that transaction's snapshot. */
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
