package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Cell;
import java.util.HexFormat;
import java.util.Locale;

/** Writes values as the server reads them, under the settings that {@link Connections} pins. */
final class Literals {
    private Literals() {}

    static String quoted(Cell cell) {
        return Database.literal(text(cell));
    }

    static String text(Cell cell) {
        if (cell.isSpecial()) {
            return cell.asText();
        }
        return switch (cell.kind()) {
            case BYTES -> "\\x" + HexFormat.of().formatHex(cell.asBytes());
            case DATE, TIMESTAMP, INSTANT -> withEra(cell.asText());
            // The C locale counts money in hundredths, whatever the currency does.
            case DECIMAL, OTHER ->
                Money.parserOf(cell.column().type()).isPresent() ? Money.inHundredths(cell.asText()) : cell.asText();
            default -> cell.asText();
        };
    }

    /** ISO 8601 has a year 0 and signs; PostgreSQL has BC. */
    private static String withEra(String iso) {
        int yearEnd = iso.indexOf('-', 1);
        int year = Integer.parseInt(iso.substring(0, yearEnd));
        return String.format(
                Locale.ROOT, "%04d%s%s", year > 0 ? year : 1 - year, iso.substring(yearEnd), year > 0 ? "" : " BC");
    }
}
