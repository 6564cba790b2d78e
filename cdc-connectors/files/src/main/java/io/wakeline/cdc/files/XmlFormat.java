package io.wakeline.cdc.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.file.FileFormat;
import java.util.regex.Pattern;

/**
 * <pre>
 * &lt;changes table="public.orders"&gt;
 * &lt;change position="..." transaction="17" committedAt="..." op="update"&gt;&lt;before&gt;&lt;cell name="id"&gt;1&lt;/cell&gt;&lt;/before&gt;
 *   &lt;after&gt;&lt;cell name="id"&gt;1&lt;/cell&gt;&lt;cell name="note" null="true"/&gt;&lt;/after&gt;&lt;/change&gt;
 * &lt;/changes&gt;
 * </pre>
 *
 * A cell that is not present is left out. The JDK's writer would pass forbidden characters and lose carriage returns.
 */
final class XmlFormat implements FileFormat {
    private static final Pattern FORBIDDEN = Pattern.compile("[\\x00-\\x08\\x0B\\x0C\\x0E-\\x1F\\uFFFE\\uFFFF]");
    private static final Pattern TO_ESCAPE = Pattern.compile("[<>&\"\\t\\n\\r]");

    @Override
    public String extension() {
        return "xml";
    }

    @Override
    public Layout start(TableSchema schema, ByteWriter header) {
        if (FORBIDDEN.matcher(schema.toString()).find()) {
            throw new TableRefusedException("XML cannot hold a control character in the names of " + schema
                    + ". Exclude the table, or rename the column in a map");
        }
        header.write(("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<changes table=\""
                        + escaped(schema.table().toString()) + "\">\n")
                .getBytes(UTF_8));
        return new Layout() {
            @Override
            public void encode(Change change, ByteWriter out) {
                write(change, change.operation().toString(), change.before(), change.after(), out);
            }

            @Override
            public void backfill(TableNotice notice, ByteWriter out) {
                write(notice, TableNotice.BACKFILL, Row.empty(schema), notice.backfill(), out);
            }

            @Override
            public void finish(ByteWriter out) {
                out.write("</changes>\n".getBytes(UTF_8));
            }
        };
    }

    private static void write(LogEntry entry, String operation, Row before, Row after, ByteWriter out) {
        StringBuilder xml = new StringBuilder("<change position=\"" + entry.position() + "\" transaction=\""
                + entry.transaction() + "\" committedAt=\"" + entry.committedAt() + "\" op=\"" + operation + "\">");
        append("before", before, entry, xml);
        append("after", after, entry, xml);
        out.write(xml.append("</change>\n").toString().getBytes(UTF_8));
    }

    private static void append(String element, Row row, LogEntry entry, StringBuilder xml) {
        if (row.isEmpty()) {
            return;
        }
        xml.append('<').append(element).append('>');
        for (Cell cell : row) {
            if (cell.isPresent()) {
                String text = cell.isNull() ? "" : cell.asText();
                if (FORBIDDEN.matcher(text).find()) {
                    throw new UnfitValueException(
                            "XML",
                            cell.column(),
                            entry,
                            "It has a control character. Use another format"
                                    + (row.schema().key().contains(cell.column().name())
                                            ? ""
                                            : ", or leave the column out: "
                                                    + Remedies.mapWithout(
                                                            entry.table(),
                                                            cell.column().name())));
                }
                xml.append("<cell name=\"")
                        .append(escaped(cell.column().name()))
                        .append(cell.isNull() ? "\" null=\"true\"/>" : "\">" + escaped(text) + "</cell>");
            }
        }
        xml.append("</").append(element).append('>');
    }

    private static String escaped(String text) {
        return TO_ESCAPE
                .matcher(text)
                .replaceAll(match -> "&#" + (int) match.group().charAt(0) + ";");
    }
}
