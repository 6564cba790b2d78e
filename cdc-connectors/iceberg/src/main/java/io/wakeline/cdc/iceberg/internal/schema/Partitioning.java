package io.wakeline.cdc.iceberg.internal.schema;

import com.google.common.base.CharMatcher;
import io.wakeline.cdc.ConfigurationException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;

/** A partition spec as a user writes it, such as {@code day(made), bucket(16, id), region}. */
public record Partitioning(List<Field> fields) {
    private static final String COLUMN = "(\"[^\"]+\"|[^\\s(),\"]+)";

    private static final Pattern FIELD = Pattern.compile("(?i)\\G\\s*(?:(year|month|day|hour)s?\\s*\\(\\s*" + COLUMN
            + "\\s*\\)" + "|(bucket|truncate)\\s*\\(\\s*([1-9]\\d{0,8})\\s*,\\s*" + COLUMN + "\\s*\\)|" + COLUMN
            + ")\\s*(?:,|$)");

    /** A column, and the transform that makes the partition value of it. */
    public record Field(String column, Transform<?, ?> transform) {}

    /** Throws a {@link ConfigurationException} if the text is no partition spec. An empty text means no partitions. */
    public static Partitioning parse(String text) {
        List<Field> fields = new ArrayList<>();
        Matcher found = FIELD.matcher(text);
        int end = 0;
        for (; found.find(); end = found.end()) {
            fields.add(
                    found.group(1) != null
                            ? fieldOf(found.group(2), found.group(1))
                            : found.group(3) != null
                                    ? fieldOf(found.group(5), found.group(3) + "[" + found.group(4) + "]")
                                    : fieldOf(found.group(6), "identity"));
        }
        if (!text.substring(end).isBlank()) {
            throw new ConfigurationException("'" + text
                    + "' is not a partition spec. List columns and transforms, as in: day(made), bucket(16, id), region."
                    + " The transforms are year, month, day, hour, bucket and truncate");
        }
        return new Partitioning(List.copyOf(fields));
    }

    private static Field fieldOf(String column, String transform) {
        return new Field(
                CharMatcher.is('"').trimFrom(column), Transforms.fromString(transform.toLowerCase(Locale.ROOT)));
    }
}
