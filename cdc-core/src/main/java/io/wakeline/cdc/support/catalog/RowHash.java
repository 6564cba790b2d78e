package io.wakeline.cdc.support.catalog;

import com.google.common.collect.Lists;
import io.wakeline.cdc.spi.HashedRows;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The SQL with which a server hashes rows for {@link HashedRows}.
 *
 * @param expression gives a row's hash as a 64-bit integer
 */
public record RowHash(String method, String expression) {
    private static final int MAX_ARGUMENTS = 99;

    /** Disables sorting: the planner cannot know that there are few buckets, and would sort all rows. */
    public static final String POSTGRES_SETTINGS = "set local enable_sort = off";

    /**
     * Hashes these already quoted columns by their text, which shows every difference. A type's own hash would treat
     * 1.0 and 1.00 as equal.
     */
    public static RowHash ofPostgres(List<String> columns) {
        // Columns may have collations that conflict. The seed tells apart the same bytes in two encodings.
        String text = Lists.partition(columns, MAX_ARGUMENTS).stream()
                .map(some -> "pg_catalog.format('" + "%L,".repeat(some.size()) + "' collate \"C\", "
                        + String.join(", ", some) + ")")
                .collect(Collectors.joining(" || "));
        return new RowHash(
                "postgresql literals",
                "pg_catalog.hashtextextended(" + (text.isEmpty() ? "''" : text)
                        + ", (select pg_catalog.pg_char_to_encoding(pg_catalog.getdatabaseencoding())))");
    }

    /** The query for {@link #bucketOf}. Its subquery keeps the server from hashing a row twice. */
    public String bucketsIn(String table) {
        return "select hash & " + (HashedRows.BUCKETS - 1) + ", count(*), sum(hash) from (select " + expression
                + " as hash from " + table + " offset 0) hashed group by 1";
    }

    public static Map.Entry<Integer, HashedRows.Bucket> bucketOf(ResultSet row) throws SQLException {
        return Map.entry(
                row.getInt(1),
                new HashedRows.Bucket(row.getLong(2), row.getBigDecimal(3).longValue()));
    }

    /** The condition that a row is in one of these buckets. */
    public String isIn(BitSet buckets) {
        return buckets.stream()
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(
                        ",", "(" + expression + " & " + (HashedRows.BUCKETS - 1) + ")::int in (", ")"));
    }
}
