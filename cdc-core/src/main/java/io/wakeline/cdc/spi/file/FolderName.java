package io.wakeline.cdc.spi.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import io.wakeline.cdc.TableName;
import java.util.UUID;

/**
 * Names a table's folder. The name is plain ASCII, cannot escape the parent folder, and is not treated as hidden by
 * readers.
 */
public final class FolderName {
    private static final int MAX_LENGTH = 200;

    private static final Escaper ESCAPER = new PercentEscaper("_-", false);

    private FolderName() {}

    /** Returns a name that is safe as a single path element, whatever characters the table's name contains. */
    public static String of(TableName table) {
        String name = ESCAPER.escape(table.schema()) + "." + ESCAPER.escape(table.name());
        // Hadoop and Spark skip names that start with an underscore or a dot.
        String visible = name.replaceFirst("^_", "%5F").replaceFirst("^\\.", "%.");
        return visible.length() <= MAX_LENGTH
                ? visible
                : visible.substring(0, MAX_LENGTH) + "~" + UUID.nameUUIDFromBytes(visible.getBytes(UTF_8));
    }
}
