package io.wakeline.cdc.jdbc.internal.mariadb;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps a table's text columns within InnoDB's limits on a key and on a row.
 *
 * @param usualType gives the type that a column would have by itself
 */
record MariaDbSizes(TableSchema table, Function<Column, String> usualType) {
    private static final int KEY_BYTES = 3072;

    /** InnoDB's limit of 8,126 bytes per row, less the header and some room for later columns. */
    private static final int ROW_BYTES = 7000;

    /** The most bytes that a fixed-size type takes, or that a long text leaves in its row. */
    private static final int OTHER_BYTES = 40;

    /** The limit of 65,535 declared bytes per row, less some room for later columns. */
    private static final int DECLARED_BYTES = 50_000;

    /** A longer column can be stored outside its row. */
    private static final int MAX_INLINE = 255;

    private static final Pattern VARYING = Pattern.compile("^var(char|binary)\\((\\d+)\\)");

    static boolean isIndexed(Column column, TableSchema table) {
        return table.key().contains(column.name()) || table.identity().contains(column.name());
    }

    String fit(Column column, String usual) {
        Matcher varying = VARYING.matcher(usual);
        if (!varying.find()) {
            return usual;
        } else if (!isIndexed(column, table)) {
            boolean fits = table.columns().stream().mapToInt(this::bytesOf).sum() <= DECLARED_BYTES
                    && table.columns().stream()
                                    .mapToInt(this::bytesOf)
                                    .map(bytes -> bytes > MAX_INLINE ? OTHER_BYTES : bytes)
                                    .sum()
                            <= ROW_BYTES;
            return fits ? usual : varying.replaceFirst(varying.group(1).equals("char") ? "longtext" : "longblob");
        }
        int share = Stream.of(table.key(), table.identity())
                .filter(index -> index.contains(column.name()))
                .mapToInt(this::shareIn)
                .min()
                .orElseThrow();
        return bytesOf(column) <= share
                ? usual
                : varying.replaceFirst("var$1(" + share / bytesPerCharacter(varying) + ")");
    }

    /** The most bytes for one column of an index. Those that need less leave the rest to the others. */
    private int shareIn(List<String> index) {
        int[] sizes = index.stream()
                .mapToInt(name -> bytesOf(table.find(name).orElseThrow()))
                .sorted()
                .toArray();
        int left = KEY_BYTES;
        for (int place = 0; place < sizes.length; left -= sizes[place++]) {
            if (sizes[place] > left / (sizes.length - place)) {
                return left / (sizes.length - place);
            }
        }
        return KEY_BYTES;
    }

    private int bytesOf(Column column) {
        Matcher varying = VARYING.matcher(usualType.apply(column));
        return varying.find() ? Integer.parseInt(varying.group(2)) * bytesPerCharacter(varying) : OTHER_BYTES;
    }

    private static int bytesPerCharacter(Matcher varying) {
        return varying.group(1).equals("char") ? 4 : 1;
    }
}
