package io.wakeline.cdc.files;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The encoding of one column's values in a fixed-length record. */
sealed interface CobolField {
    /** The most digits that IBM's compilers allow in a packed decimal. */
    int MAX_DIGITS = 31;

    String picture();

    int size();

    /** Writes the filler for NULL, or for a cell that is not present. */
    void writeBlank(ByteWriter out);

    /** Throws a {@link ValueRefusedException} unless the field holds the value exactly. */
    void write(Cell cell, Charset codePage, ByteWriter out);

    /** Returns the field for a column, or empty if its values have no maximum length or too many digits. */
    static Optional<CobolField> of(Column column) {
        ColumnType type = column.type();
        int precision = type.precision();
        int fraction = precision > 6 ? 9 : 6;
        return Optional.ofNullable(
                switch (type.kind()) {
                    case BOOLEAN -> new Text(1, cell -> cell.asBoolean() ? "Y" : "N");
                    case INT16 -> new Packed(5, 0);
                    case INT32 -> new Packed(10, 0);
                    case INT64 -> new Packed(19, 0);
                    case DECIMAL -> {
                        int whole = Math.max(0, precision - type.scale());
                        int scale = Math.max(0, type.scale());
                        yield precision < 1 || whole + scale > MAX_DIGITS ? null : new Packed(whole, scale);
                    }
                    // Written as text, since mainframe floating point is hexadecimal and would round.
                    case FLOAT32, FLOAT64 -> new Text(25, Cell::asText);
                    case UUID -> new Text(36, Cell::asText);
                    case DATE -> Text.ofTime("uuuu-MM-dd");
                    case TIME -> Text.ofTime("HH.mm.ss." + "S".repeat(fraction));
                    case TIMESTAMP, INSTANT -> Text.ofTime("uuuu-MM-dd-HH.mm.ss." + "S".repeat(fraction));
                    case TEXT, BYTES -> precision > 0 ? new Varying(precision) : ofDerived(column);
                    case OTHER -> null;
                });
    }

    /** Sizes the indicator and position columns that a map adds, which have no declared length. */
    private static @Nullable CobolField ofDerived(Column column) {
        return column.derived() && column.name().matches("(?s)DTL__(CI_|CAPX).*")
                ? new Text(
                        column.name().matches("(?s)DTL__(CI_.*|CAPXACTION)") ? 1 : Position.TOKEN_LENGTH, Cell::asText)
                : null;
    }

    /** Writes text, padded with spaces. Refuses text that is too long, or that the code page cannot represent. */
    static void writeText(String text, int size, Charset codePage, ByteWriter out) {
        byte[] bytes = text.getBytes(codePage);
        if (bytes.length > size || !new String(bytes, codePage).equals(text)) {
            throw new ValueRefusedException();
        }
        out.write(bytes);
        fill(Text.SPACE, size - bytes.length, out);
    }

    private static void fill(int filler, int count, ByteWriter out) {
        for (int left = count; left > 0; left--) {
            out.write(filler);
        }
    }

    /** A packed decimal: two digits per byte, with the sign in the last half-byte. */
    record Packed(int whole, int scale) implements CobolField {
        @Override
        public String picture() {
            return "S" + (whole == 0 ? "" : "9(" + whole + ")") + (scale == 0 ? "" : "V9(" + scale + ")") + " COMP-3";
        }

        @Override
        public int size() {
            return (whole + scale) / 2 + 1;
        }

        @Override
        public void writeBlank(ByteWriter out) {
            write(BigDecimal.ZERO, out);
        }

        @Override
        public void write(Cell cell, Charset codePage, ByteWriter out) {
            if (cell.isSpecial()) {
                throw new ValueRefusedException();
            }
            write(cell.kind() == ValueKind.DECIMAL ? cell.asDecimal() : BigDecimal.valueOf(cell.asLong()), out);
        }

        void write(BigDecimal value, ByteWriter out) {
            BigDecimal shifted = value.abs().movePointRight(scale);
            String digits = shifted.toBigInteger().toString();
            if (digits.length() > whole + scale
                    || shifted.remainder(BigDecimal.ONE).signum() != 0) {
                throw new ValueRefusedException();
            }
            out.write(HexFormat.of()
                    .parseHex(Strings.padStart(digits, 2 * size() - 1, '0') + (value.signum() < 0 ? 'd' : 'c')));
        }
    }

    /** Fixed-length text, in which trailing spaces are only padding. */
    record Text(int size, Function<Cell, String> form) implements CobolField {
        private static final int SPACE = 0x40;

        /** Formats times as Db2 does. Years after 9999 or before 1 are refused. */
        private static Text ofTime(String pattern) {
            DateTimeFormatter format =
                    DateTimeFormatter.ofPattern(pattern, Locale.ROOT).withZone(ZoneOffset.UTC);
            return new Text(pattern.length(), cell -> {
                String text = cell.isSpecial() ? "" : format.format((TemporalAccessor) requireNonNull(cell.value()));
                if (text.isEmpty() || text.startsWith("0000")) {
                    throw new ValueRefusedException();
                }
                return text;
            });
        }

        @Override
        public String picture() {
            return "X(" + size + ")";
        }

        @Override
        public void writeBlank(ByteWriter out) {
            fill(SPACE, size, out);
        }

        @Override
        public void write(Cell cell, Charset codePage, ByteWriter out) {
            writeText(form.apply(cell), size, codePage, out);
        }
    }

    /** Text or bytes with a length prefix, so that trailing spaces can be told from padding. */
    record Varying(int length) implements CobolField {
        static final Packed LENGTH = new Packed(5, 0);

        @Override
        public String picture() {
            return "X(" + length + ")";
        }

        @Override
        public int size() {
            return Ints.saturatedCast((long) LENGTH.size() + length);
        }

        @Override
        public void writeBlank(ByteWriter out) {
            LENGTH.writeBlank(out);
            fill(Text.SPACE, length, out);
        }

        @Override
        public void write(Cell cell, Charset codePage, ByteWriter out) {
            if (cell.kind() != ValueKind.BYTES) {
                LENGTH.write(BigDecimal.valueOf(cell.asText().length()), out);
                writeText(cell.asText(), length, codePage, out);
            } else if (cell.byteLength() > length) {
                throw new ValueRefusedException();
            } else {
                LENGTH.write(BigDecimal.valueOf(cell.byteLength()), out);
                cell.writeBytes(out);
                fill(Text.SPACE, length - cell.byteLength(), out);
            }
        }
    }
}
