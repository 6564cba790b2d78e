package io.wakeline.cdc.iceberg.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.SinkContext;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.TableIdentifier;

/** The names of tables in the catalog. */
public final class Identifiers {
    /** Catalogs make folder names of these names, and take a dot for the end of a namespace. */
    private static final Pattern UNSAFE = Pattern.compile("[^\\p{L}\\p{N}_$-]");

    private Identifiers() {}

    /** The source's schema is the namespace. An unsafe character is written as {@code _x} and its code point, as in {@code a_x2Fb}. */
    public static TableIdentifier of(TableName table) {
        return TableIdentifier.of(escape(table.schema()), escape(table.name()));
    }

    /** An instance's control table. Its name suits catalogs that allow only lower-case letters, digits and underscores. */
    public static TableIdentifier controlTableOf(SinkContext context) {
        String plain = context.instance().toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_]", "_");
        // The hash keeps apart two instances whose names differ only in what was replaced.
        String hash = plain.equals(context.instance())
                ? ""
                : "_" + Hashing.murmur3_32_fixed().hashString(context.instance(), UTF_8);
        return TableIdentifier.of("wakeline", plain + hash + "_" + context.log());
    }

    private static String escape(String name) {
        return UNSAFE.matcher(name)
                .replaceAll(found -> String.format("_x%02X", found.group().codePointAt(0)));
    }
}
