package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a column's values before they are written to the log. The column becomes text, and NULL stays NULL. The log
 * stores only a mask's {@link #id}, so two masks are equal if their ids are. Thread-safe.
 */
public final class Mask {
    private static final String CONSTANT = "constant ";
    private static final int HASH_DIGITS = 64;
    private static final Pattern PADDED = Pattern.compile("(?i)(n?char(acter)?|bpchar)(\\(\\d+\\))?");

    private final String id;
    private final ColumnType type;
    private final @Nullable Function<Cell, @Nullable String> function;

    private Mask(String id, int length, @Nullable Function<Cell, @Nullable String> function) {
        this.id = id;
        this.type = new ColumnType(ValueKind.TEXT, length, 0, ColumnType.MASKED);
        this.function = function;
    }

    /**
     * Returns a mask that replaces each value with the HMAC-SHA256 of its {@linkplain Cell#asText text}, in
     * hexadecimal. Equal values stay equal, in any column and of any width, so keys and joins still work. A decimal is
     * hashed without trailing zeros, a {@code char(n)} without its padding, and bytes as they are. Anyone who has the
     * secret key can test a guessed value.
     */
    public static Mask hmac(@Nullable String key) {
        if (key == null || key.isEmpty()) {
            throw new ConfigurationException("The key of a mask is empty. Use a long, random key");
        }
        HashFunction hash = Hashing.hmacSha256(key.getBytes(UTF_8));
        return new Mask(
                "hmac "
                        + Long.toHexString(
                                hash.hashString("\0the key of a mask", UTF_8).asLong()),
                HASH_DIGITS,
                cell -> hash.hashBytes(canonical(cell)).toString());
    }

    /** Returns a mask that replaces every value with the same text. It cannot be used on a key column. */
    public static Mask constant(String text) {
        return new Mask(CONSTANT + text, ColumnType.UNLIMITED, cell -> text);
    }

    /**
     * Returns a mask that applies your function to each value's {@linkplain Cell#asText text}. The function must be
     * deterministic and thread-safe and, for a key column, must give different results for different values. If it
     * throws or returns null, nothing is written.
     *
     * @param version change it whenever the function changes, so that the table is reloaded
     */
    public static Mask of(String version, UnaryOperator<String> function) {
        return new Mask("function " + version, ColumnType.UNLIMITED, cell -> function.apply(cell.asText()));
    }

    /** Returns a mask as it is read back from the log: it has only an id, and cannot be applied. */
    public static Mask stored(String id) {
        return new Mask(id, ColumnType.UNLIMITED, null);
    }

    /** Returns an id that changes whenever the mask does, and does not reveal the secret key. */
    public String id() {
        return id;
    }

    /**
     * Returns whether this mask can be applied: false if it was read back from the log, which stores neither its key
     * nor its function.
     */
    public boolean canBeApplied() {
        return function != null;
    }

    /** Returns whether all values are replaced by the same text, so that the column cannot distinguish rows. */
    public boolean isConstant() {
        return id.startsWith(CONSTANT);
    }

    /**
     * Returns the masked column as it is logged. Its default, enum labels and checks are omitted, because they could
     * reveal its values.
     */
    public Column apply(Column column) {

        return new Column(
                column.id(),
                column.name(),
                type,
                column.nullable(),
                column.sent() ? null : "",
                column.sent(),
                Column.Ordering.NONE,
                column.declaration().bare());
    }

    /** Adds the masked form of a cell to a row. */
    public void apply(Cell cell, RowBuilder out) {
        if (cell.hasValue()) {
            out.addText(textFor(cell));
        } else if (cell.isNull()) {
            out.addNull();
        } else {
            out.addAbsent();
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Mask that && id.equals(that.id);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }

    @Override
    public String toString() {
        return id;
    }

    /** The function's exception may quote the value, so only its class and top stack frames are reported. */
    private String textFor(Cell cell) {
        String failure = "returned null";
        try {
            String text = requireNonNull(function).apply(cell);
            if (text != null) {
                return text;
            }
        } catch (RuntimeException thrown) {
            failure = "threw " + thrown.getClass().getName()
                    + Stream.of(thrown.getStackTrace())
                            .limit(3)
                            .map(frame -> " at " + frame)
                            .collect(Collectors.joining());
        }
        throw new WakelineException(
                "The mask of column " + cell.column().name() + " of " + cell.table() + " " + failure);
    }

    private static byte[] canonical(Cell cell) {
        if (cell.isSpecial()) {
            return cell.asText().getBytes(UTF_8);
        }
        return switch (cell.kind()) {
            case BYTES, OTHER -> cell.asBytes();
            case DECIMAL ->
                cell.asDecimal().stripTrailingZeros().toPlainString().getBytes(UTF_8);
            case TEXT ->
                PADDED.matcher(cell.column().type().sourceName()).matches()
                        ? CharMatcher.is(' ').trimTrailingFrom(cell.asText()).getBytes(UTF_8)
                        : cell.asBytes();
            default -> cell.asText().getBytes(UTF_8);
        };
    }
}
