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
 * What stands in the log in place of a column's values. The column becomes text, and NULL stays NULL. The log stores only
 * a mask's {@link #id}, so masks are equal if their ids are. Safe for any thread.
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
     * HMAC-SHA256 of a value's {@linkplain Cell#asText text}, in hexadecimal. Equal values stay equal, in any column and of
     * any width, so keys and joins work. A decimal is taken without trailing zeros, a {@code char(n)} without its padding,
     * and bytes as they are. Whoever has the key can test a guess.
     */
    public static Mask hmac(@Nullable String key) {
        if (key == null || key.isEmpty()) {
            throw new ConfigurationException("The key of a mask is empty. Give it a long, random one");
        }
        HashFunction hash = Hashing.hmacSha256(key.getBytes(UTF_8));
        return new Mask(
                "hmac "
                        + Long.toHexString(
                                hash.hashString("\0the key of a mask", UTF_8).asLong()),
                HASH_DIGITS,
                cell -> hash.hashBytes(canonical(cell)).toString());
    }

    /** The same text for every value. It cannot be given to a key. */
    public static Mask constant(String text) {
        return new Mask(CONSTANT + text, ColumnType.UNLIMITED, cell -> text);
    }

    /**
     * A function of your own, from a value's {@linkplain Cell#asText text}. It must give the same for the same value, on any
     * thread, and keep a key's values apart. If it throws or gives null, nothing is written.
     *
     * @param version change it with the function, and the table is loaded again
     */
    public static Mask of(String version, UnaryOperator<String> function) {
        return new Mask("function " + version, ColumnType.UNLIMITED, cell -> function.apply(cell.asText()));
    }

    /** A mask as the log remembers it, which cannot be applied. */
    public static Mask stored(String id) {
        return new Mask(id, ColumnType.UNLIMITED, null);
    }

    /** Changes whenever the mask does, and does not show its key. */
    public String id() {
        return id;
    }

    /** False for a mask that was read back from the log, which keeps neither its key nor its function. */
    public boolean canBeApplied() {
        return function != null;
    }

    /** Whether every value becomes the same one, so that the column can tell no rows apart. */
    public boolean isConstant() {
        return id.startsWith(CONSTANT);
    }

    /** The column as it is logged. Its default, its labels and its checks would tell of its values, so they are left out. */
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

    /** Adds what stands for a cell to a row. */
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

    /** What a function throws may quote the value, so only its class and its place are passed on. */
    private String textFor(Cell cell) {
        String failure = "gave null";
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
