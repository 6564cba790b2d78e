package io.wakeline.cdc.files;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.ValueRefusedException;
import io.wakeline.cdc.spi.file.FileFormat;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Fixed-length records in EBCDIC, with no separator between them.
 *
 * <pre>
 * operation, stale, position, transaction, commit time
 * the new row:          for each column, an indicator (V, N or -), [a length,] the value
 * the old row's key:    the same; all columns if the table has no key
 * </pre>
 */
final class CopybookFormat implements FileFormat {
    /** The longest record of a sequential data set. */
    private static final int MAX_RECORD = 32_760;

    /** A COBOL name has at most 30 characters, of which our prefix and suffix take four each. */
    private static final int MAX_NAME = 22;

    private static final CobolField.Packed TRANSACTION = new CobolField.Packed(19, 0);
    private static final DateTimeFormatter COMMITTED = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd-HH.mm.ss.SSSSSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final int TIME_SIZE = 26;

    /** One column, as the copybook names it. */
    private record Slot(int index, String name, CobolField field) {}

    /** The slots of the new row and of the old one. */
    private record Images(List<Slot> after, List<Slot> before) {
        long size() {
            return 2
                    + Position.TOKEN_LENGTH
                    + TRANSACTION.size()
                    + TIME_SIZE
                    + Stream.concat(after.stream(), before.stream())
                            .mapToLong(slot -> 1L + slot.field().size())
                            .sum();
        }
    }

    private final Charset codePage;

    CopybookFormat(Charset codePage) {
        this.codePage = codePage;
    }

    @Override
    public String extension() {
        return "ebc";
    }

    @Override
    public Layout start(TableSchema schema, ByteWriter header) {
        Images images = imagesOf(schema);
        return new Layout() {
            @Override
            public void encode(Change change, ByteWriter out) {
                writeHead(change.operation().name().charAt(0) + (change.stale() ? "Y" : "N"), change, out);
                write(images.after(), change.after(), change, out);
                write(images.before(), change.before(), change, out);
            }

            @Override
            public void backfill(TableNotice notice, ByteWriter out) {
                writeHead("BN", notice, out);
                write(images.after(), notice.backfill(), notice, out);
                write(images.before(), Row.empty(schema), notice, out);
            }
        };
    }

    /** Writes the copybook in COBOL's fixed format, with code in columns 8 to 72. */
    @Override
    public Optional<Description> describe(TableSchema schema) {
        Images images = imagesOf(schema);
        StringBuilder text =
                new StringBuilder("      * RECFM=FB, LRECL=" + images.size() + ", code page " + codePage.name() + "\n");
        text.append("       01  WL-RECORD.\n")
                .append(item("05", "WL-OPERATION", "X"))
                .append(item("05", "WL-STALE", "X"))
                .append(item("05", "WL-POSITION", "X(" + Position.TOKEN_LENGTH + ")"))
                .append(item("05", "WL-TRANSACTION", TRANSACTION.picture()))
                .append(item("05", "WL-COMMITTED-AT", "X(" + TIME_SIZE + ")"));
        describe("NEW", images.after(), text);
        describe("OLD", images.before(), text);
        return Optional.of(new Description("cpy", text.toString()));
    }

    private static void describe(String image, List<Slot> slots, StringBuilder text) {
        if (!slots.isEmpty()) {
            text.append("         05  WL-").append(image).append(".\n");
        }
        for (Slot slot : slots) {
            String name = image + "-" + slot.name();
            text.append(item("  10", name + "-IND", "X"));
            if (slot.field() instanceof CobolField.Varying) {
                text.append(item("  10", name + "-LEN", CobolField.Varying.LENGTH.picture()));
            }
            text.append(item("  10", name, slot.field().picture()));
        }
    }

    private static String item(String level, String name, String picture) {
        return "         " + Strings.padEnd(level + "  " + name, 37, ' ') + "PIC " + picture + ".\n";
    }

    private void writeHead(String flags, LogEntry entry, ByteWriter out) {
        out.write((flags + entry.position()).getBytes(codePage));
        TRANSACTION.write(BigDecimal.valueOf(entry.transaction()), out);
        CobolField.writeText(COMMITTED.format(entry.committedAt()), TIME_SIZE, codePage, out);
    }

    private void write(List<Slot> slots, Row row, LogEntry entry, ByteWriter out) {
        for (Slot slot : slots) {
            Cell cell = row.cell(slot.index());
            CobolField.writeText(cell.hasValue() ? "V" : cell.isNull() ? "N" : "-", 1, codePage, out);
            try {
                if (cell.hasValue()) {
                    slot.field().write(cell, codePage, out);
                } else {
                    slot.field().writeBlank(out);
                }
            } catch (ValueRefusedException unfit) {
                String column = cell.column().name();
                throw new UnfitValueException(
                        "PIC " + slot.field().picture() + " in code page " + codePage.name(),
                        cell.column(),
                        entry,
                        cell.kind() == ValueKind.TEXT
                                ? "Choose a code page that has its characters, or leave it out: "
                                        + Remedies.mapWithout(entry.table(), column)
                                : "Deliver it as text with a maximum length: "
                                        + Remedies.mapLengths(entry.table(), List.of(column)));
            }
        }
    }

    private static Images imagesOf(TableSchema schema) {
        List<Slot> slots = new ArrayList<>();
        List<String> unbounded = new ArrayList<>();
        Set<String> taken = new HashSet<>();
        for (Column column : Iterables.filter(schema.columns(), Column::sent)) {
            CobolField.of(column)
                    .ifPresentOrElse(
                            field -> slots.add(new Slot(schema.indexOf(column.name()), nameOf(column, taken), field)),
                            () -> unbounded.add(column.name()));
        }
        if (!unbounded.isEmpty()) {
            throw new TableRefusedException("Records of a fixed length need a bound for column "
                    + String.join(", ", unbounded) + " of " + schema.table() + ". Set a maximum length for each: "
                    + Remedies.mapLengths(schema.table(), unbounded));
        }
        Images images = new Images(
                slots,
                slots.stream()
                        .filter(slot -> schema.keyless()
                                || schema.keySchema()
                                        .find(schema.columns().get(slot.index()).name())
                                        .isPresent())
                        .toList());
        if (images.size() > MAX_RECORD) {
            throw new TableRefusedException(
                    "A record of " + schema.table() + " would take " + images.size() + " bytes, and a data set allows "
                            + MAX_RECORD + ". Give its long columns a shorter length in a map, or leave some out");
        }
        return images;
    }

    /**
     * Makes a COBOL name of letters, digits and hyphens. A name that would collide with an earlier one gets a number.
     */
    private static String nameOf(Column column, Set<String> taken) {
        String plain = column.name().toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]+", "-");
        for (int attempt = 1; ; attempt++) {
            String number = attempt == 1 ? "" : "-" + attempt;
            String stem = CharMatcher.is('-')
                    .trimFrom(plain.substring(0, Math.min(plain.length(), MAX_NAME - number.length())));
            String name = (stem.isEmpty() ? "COLUMN" : stem) + number;
            List<String> names = List.of(name, name + "-IND", name + "-LEN");
            if (Collections.disjoint(taken, names)) {
                taken.addAll(names);
                return name;
            }
        }
    }
}
