package io.wakeline.cdc.spi.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.TableName;
import java.util.HexFormat;
import java.util.UUID;

/** Names a table's folder. The name is plain ASCII, cannot lead elsewhere, and is not hidden from readers. */
public final class FolderName {
    private static final int MAX_LENGTH = 200;

    private FolderName() {}

    public static String of(TableName table) {
        String name = escape(table.schema()) + "." + escape(table.name());
        // Hadoop and Spark pass over what starts with an underscore or a dot.
        String visible = name.replaceFirst("^_", "%5F").replaceFirst("^\\.", "%.");
        return visible.length() <= MAX_LENGTH
                ? visible
                : visible.substring(0, MAX_LENGTH) + "~" + UUID.nameUUIDFromBytes(visible.getBytes(UTF_8));
    }

    private static String escape(String part) {
        StringBuilder escaped = new StringBuilder();
        for (byte next : part.getBytes(UTF_8)) {
            if (next > 0 && (Character.isLetterOrDigit(next) || next == '_' || next == '-')) {
                escaped.append((char) next);
            } else {
                escaped.append('%').append(HexFormat.of().withUpperCase().toHexDigits(next));
            }
        }
        return escaped.toString();
    }
}
