package io.wakeline.cdc.iceberg.internal.catalog;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.TableMetadata;

/**
 * What the name of a file that the sink wrote says of it. The sink removes no orphan with any other name.
 *
 * <pre>
 * "wl-" the start of the table's UUID "-" epoch "-" milliseconds since 1970 "-" the rest
 * </pre>
 */
public record OwnFile(long epoch, long writtenAt) {
    private static final Pattern NAME = Pattern.compile("wl-(\\p{XDigit}{8})-(\\d{1,18})-(\\d{1,18})-.*");

    static String newName(TableMetadata table, Writer writer, String rest) {
        return "wl-" + table.uuid().substring(0, 8) + "-" + writer.epoch() + "-" + System.currentTimeMillis() + "-"
                + rest;
    }

    /** Empty if the sink did not write that file for this table. */
    public static Optional<OwnFile> at(String location, TableMetadata table) {
        Matcher parts = NAME.matcher(nameOf(location));
        return parts.matches() && table.uuid().startsWith(parts.group(1))
                ? Optional.of(new OwnFile(Long.parseLong(parts.group(2)), Long.parseLong(parts.group(3))))
                : Optional.empty();
    }

    /** Storage may spell one location in several ways, so files are compared by their names. */
    static String nameOf(String location) {
        return location.substring(location.lastIndexOf('/') + 1);
    }
}
