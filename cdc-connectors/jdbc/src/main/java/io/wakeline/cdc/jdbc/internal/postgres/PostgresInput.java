package io.wakeline.cdc.jdbc.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.bytes.Escapes;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.Locale;

/** Values as the text that PostgreSQL reads. */
final class PostgresInput {
    private static final Escapes NO_ESCAPES = Escapes.of(character -> character == 0 ? "" : null);
    private static final long SECONDS_PER_DAY = 86_400;
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    private PostgresInput() {}

    /** Returns the text for a single, non-array parameter. */
    static String of(Cell cell) {
        ByteWriter text = new ByteWriter();
        write(cell, NO_ESCAPES, text);
        return new String(text.array(), 0, text.size(), UTF_8);
    }

    /**
     * Appends a cell that has a value.
     *
     * @param escapes has the empty sequence for NUL, which no text can hold
     * @throws ValueRefusedException if no type of PostgreSQL's holds the value
     */
    static void write(Cell cell, Escapes escapes, ByteWriter out) {
        int start = out.size();
        ValueKind kind = cell.kind();
        if (cell.isSpecial() && kind != ValueKind.TIME && !cell.asText().matches("NaN|-?Infinity")) {
            throw new ValueRefusedException();
        } else if (kind == ValueKind.BYTES && !cell.isSpecial()) {
            out.writeAscii("\\x");
            out.writeAscii(HexFormat.of().formatHex(cell.asBytes()));
        } else if (hasOtherYear(cell)) {
            out.writeAscii(withEra(cell.asText()));
        } else {
            cell.writeText(out);
        }
        if (!escapes.apply(out, start)) {
            throw new ValueRefusedException();
        }
    }

    /** Whether the year is outside 1 to 9999. ISO 8601 then uses a year 0 and signs, while PostgreSQL uses BC. */
    private static boolean hasOtherYear(Cell cell) {
        long day = switch (cell.isSpecial() ? ValueKind.OTHER : cell.kind()) {
            case DATE -> cell.epochDay();
            case TIMESTAMP, INSTANT -> Math.floorDiv(cell.epochSecond(), SECONDS_PER_DAY);
            default -> 0;
        };
        return day < FIRST_DAY || day > LAST_DAY;
    }

    private static String withEra(String iso) {
        int yearEnd = iso.indexOf('-', 1);
        int year = Integer.parseInt(iso.substring(0, yearEnd));
        return String.format(
                Locale.ROOT, "%04d%s%s", year > 0 ? year : 1 - year, iso.substring(yearEnd), year > 0 ? "" : " BC");
    }
}
