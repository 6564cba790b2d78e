package io.wakeline.cdc.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.bytes.Escapes;
import io.wakeline.cdc.spi.LostName;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.file.FileFormat;
import java.util.List;
import java.util.regex.Pattern;

/**
 * <pre>
 * &lt;changes table="public.orders"&gt;
 * &lt;change position="..." transaction="17" committedAt="..." op="update"&gt;&lt;before&gt;&lt;cell name="id"&gt;1&lt;/cell&gt;&lt;/before&gt;
 *   &lt;after&gt;&lt;cell name="id"&gt;1&lt;/cell&gt;&lt;cell name="note" null="true"/&gt;&lt;/after&gt;&lt;/change&gt;
 * &lt;/changes&gt;
 * </pre>
 *
 * A cell that is not present is left out. The XML is written by hand, since the JDK's writer would let
 * forbidden characters through and lose carriage returns.
 */
final class XmlFormat implements FileFormat {
    private static final Pattern FORBIDDEN = Pattern.compile("[\\x00-\\x08\\x0B\\x0C\\x0E-\\x1F\\uFFFE\\uFFFF]");
    /** The first byte of U+FFFE and U+FFFF in UTF-8. Characters that are allowed start with it too. */
    private static final int MAYBE_FORBIDDEN = 0xef;

    private static final Escapes ESCAPES = Escapes.of(character -> "<>&\"\t\n\r".indexOf(character) >= 0
            ? "&#" + character + ";"
            : character < ' ' || character == MAYBE_FORBIDDEN ? "" : null);

    private final CommitTimes times = new CommitTimes();

    @Override
    public String extension() {
        return "xml";
    }

    @Override
    public boolean reportsLostNames() {
        return true;
    }

    @Override
    public Layout start(TableSchema schema, ByteWriter header) {
        if (FORBIDDEN.matcher(schema.toString()).find()) {
            throw new TableRefusedException("XML cannot hold a control character in the names of " + schema
                    + ". Exclude the table, or rename the column in a map");
        }
        header.writeAscii("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        header.write(attribute("<changes table", schema.table().toString()));
        header.writeAscii(">\n");
        List<byte[]> cells = schema.columns().stream()
                .map(column -> attribute("<cell name", column.name()))
                .toList();
        return new Layout() {
            @Override
            public void encode(Change change, ByteWriter out) {
                write(change, change.operation().toString(), change.before(), change.after(), cells, out);
            }

            @Override
            public void lostName(LogEntry first, LostName lost, ByteWriter out) {
                begin(first, TableNotice.BACKFILL, out);
                out.write(attribute(lost.renamedTo().isPresent() ? " renamed" : " dropped", lost.column()));
                lost.renamedTo().ifPresent(name -> out.write(attribute(" to", name)));
                out.writeAscii("><after/></change>\n");
            }

            @Override
            public void backfill(TableNotice notice, ByteWriter out) {
                write(notice, TableNotice.BACKFILL, Row.empty(schema), notice.backfill(), cells, out);
            }

            @Override
            public void finish(ByteWriter out) {
                out.writeAscii("</changes>\n");
            }
        };
    }

    /** Writes one change element. {@code cells} holds the start of each column's tag. */
    private void write(LogEntry entry, String operation, Row before, Row after, List<byte[]> cells, ByteWriter out) {
        begin(entry, operation, out);
        out.write('>');
        write("<before>", before, "</before>", cells, entry, out);
        write("<after>", after, "</after>", cells, entry, out);
        out.writeAscii("</change>\n");
    }

    /** Writes the start tag of a change, without its closing bracket. */
    private void begin(LogEntry entry, String operation, ByteWriter out) {
        out.writeAscii("<change position=\"");
        entry.position().writeToken(out);
        out.writeAscii("\" transaction=\"");
        out.writeDigits(entry.transaction());
        out.writeAscii("\" committedAt=\"");
        times.write(entry, out);
        out.writeAscii("\" op=\"");
        out.writeAscii(operation);
        out.write('"');
    }

    private static void write(String open, Row row, String close, List<byte[]> cells, LogEntry entry, ByteWriter out) {
        if (row.isEmpty()) {
            return;
        }
        out.writeAscii(open);
        int index = 0;
        for (Cell cell : row) {
            byte[] tag = cells.get(index++);
            if (cell.isNull()) {
                out.write(tag);
                out.writeAscii(" null=\"true\"/>");
            } else if (cell.hasValue()) {
                out.write(tag);
                out.write('>');
                int start = out.size();
                cell.writeText(out);
                if (!ESCAPES.apply(out, start)
                        && FORBIDDEN.matcher(cell.asText()).find()) {
                    throw unfit(cell.column(), entry);
                }
                out.writeAscii("</cell>");
            }
        }
        out.writeAscii(close);
    }

    private static UnfitValueException unfit(Column column, LogEntry entry) {
        return new UnfitValueException(
                "XML",
                column,
                entry,
                "It has a control character. Use another format"
                        + (entry.schema().key().contains(column.name())
                                ? ""
                                : ", or leave the column out: " + Remedies.mapWithout(entry.table(), column.name())));
    }

    private static byte[] attribute(String before, String value) {
        ByteWriter out = new ByteWriter();
        out.writeAscii(before + "=\"");
        int start = out.size();
        out.write(value.getBytes(UTF_8));
        ESCAPES.apply(out, start);
        out.write('"');
        return out.toByteArray();
    }
}
