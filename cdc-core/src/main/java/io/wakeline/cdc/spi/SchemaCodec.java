package io.wakeline.cdc.spi;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.Placement;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.List;
import java.util.Map;

/**
 * The stored form of a schema, for the log and for a source's state.
 *
 * <pre>
 * text schema, text table, text registration
 * list of: signed id, text name, text kind, signed precision, signed scale, text source type,
 *          u8 flags (1 nullable, 2 generated, 4 not sent, 8 ordered, 16 declared), [text expression],
 *          [text collation, list of text label], [declaration]
 * list of text key, u8 flags (1 deferrable, 2 backfilled, 4 events only, 8 whole rows, 16 cascades, 32 placed),
 * list of text identity, text remedy
 * list of former names: signed id, text name
 * [list of cascades: text name, list of signed id, parent, list of text column, text on delete, text on update,
 *                    list of: u8 ignores case, u8 ignores trailing spaces; u8 accepted]
 * [placement: source, list of: text tag, text value; u8 soft deletes, u8 history, list of signed id,
 *             list of text withheld]
 * [backfill row]
 * </pre>
 */
public final class SchemaCodec {
    private static final int NULLABLE = 1;
    private static final int GENERATED = 2;
    private static final int NOT_SENT = 4;
    private static final int ORDERED = 8;
    private static final int DECLARED = 16;
    private static final int DEFERRABLE = 1;
    private static final int BACKFILLED = 2;
    private static final int EVENTS_ONLY = 4;
    private static final int WHOLE_ROWS = 8;
    private static final int CASCADES = 16;
    private static final int PLACED = 32;

    private SchemaCodec() {}

    /** Writes a whole schema, in the format described in the class comment. */
    public static void write(TableSchema schema, ByteWriter out) {
        write(schema.table(), out);
        out.writeText(schema.registration());
        out.writeAll(schema.columns(), column -> write(column, out));
        out.writeAll(schema.key(), out::writeText);
        boolean placed = !schema.placement().equals(Placement.of(schema.table()));
        out.write((schema.deferrableKey() ? DEFERRABLE : 0)
                | (placed ? PLACED : 0)
                | (schema.eventsOnly() ? EVENTS_ONLY : 0)
                | (schema.wholeRows() ? WHOLE_ROWS : 0)
                | (schema.cascades().isEmpty() ? 0 : CASCADES)
                | (schema.backfill().isEmpty() ? 0 : BACKFILLED));
        out.writeAll(schema.identity(), out::writeText);
        out.writeText(schema.beforeImageRemedy());
        out.writeAll(schema.formerNames(), former -> {
            out.writeSigned(former.id());
            out.writeText(former.name());
        });
        if (!schema.cascades().isEmpty()) {
            out.writeAll(schema.cascades(), cascade -> write(cascade, out));
        }
        if (placed) {
            write(schema.placement(), out);
        }
        if (!schema.backfill().isEmpty()) {
            schema.backfill().writeTo(out);
        }
    }

    /** Reads a schema written by this release or an earlier one. */
    public static TableSchema read(ByteReader in) {
        TableName table = readName(in);
        TableSchema.Builder schema = TableSchema.builder(table)
                .registration(in.readText())
                .columns(in.readAll(() -> readColumn(in)))
                .key(in.readAll(in::readText));
        int flags = in.readByte();
        if ((flags & DEFERRABLE) != 0) {
            schema.deferrableKey();
        }
        if ((flags & EVENTS_ONLY) != 0) {
            schema.eventsOnly();
        }
        if ((flags & WHOLE_ROWS) != 0) {
            schema.wholeRows();
        }
        TableSchema plain = schema.identity(in.readAll(in::readText), in.readText())
                .formerNames(in.readAll(() -> new TableSchema.FormerName((int) in.readSigned(), in.readText())))
                .cascades((flags & CASCADES) == 0 ? List.of() : in.readAll(() -> readCascade(in)))
                .placed(table, (flags & PLACED) == 0 ? Placement.of(table) : readPlacement(in))
                .build();
        return (flags & BACKFILLED) == 0 ? plain : plain.withBackfill(Row.readFrom(in, plain));
    }

    /** Writes a table's name alone. */
    public static void write(TableName table, ByteWriter out) {
        out.writeText(table.schema());
        out.writeText(table.name());
    }

    /** Reads a table's name. */
    public static TableName readName(ByteReader in) {
        return new TableName(in.readText(), in.readText());
    }

    /** Writes one column, with its declaration. */
    public static void write(Column column, ByteWriter out) {
        out.writeSigned(column.id());
        out.writeText(column.name());
        out.writeText(column.type().kind().name());
        out.writeSigned(column.type().precision());
        out.writeSigned(column.type().scale());
        out.writeText(column.type().sourceName());
        String expression = column.expression();
        boolean ordered = !column.ordering().equals(Column.Ordering.NONE);
        boolean declared = !column.declaration().database().isEmpty();
        out.write((declared ? DECLARED : 0)
                | (column.nullable() ? NULLABLE : 0)
                | (expression != null ? GENERATED : 0)
                | (column.sent() ? 0 : NOT_SENT)
                | (ordered ? ORDERED : 0));
        if (expression != null) {
            out.writeText(expression);
        }
        if (ordered) {
            out.writeText(column.ordering().collation());
            out.writeAll(column.ordering().labels(), out::writeText);
        }
        if (declared) {
            DeclarationCodec.write(column.declaration(), out);
        }
    }

    /** Reads one column. */
    public static Column readColumn(ByteReader in) {
        int id = (int) in.readSigned();
        String name = in.readText();
        ColumnType type = new ColumnType(
                ValueKind.valueOf(in.readText()), (int) in.readSigned(), (int) in.readSigned(), in.readText());
        int flags = in.readByte();
        return new Column(
                id,
                name,
                type,
                (flags & NULLABLE) != 0,
                (flags & GENERATED) != 0 ? in.readText() : null,
                (flags & NOT_SENT) == 0,
                (flags & ORDERED) != 0
                        ? new Column.Ordering(in.readText(), in.readAll(in::readText))
                        : Column.Ordering.NONE,
                (flags & DECLARED) != 0 ? DeclarationCodec.read(in) : Declaration.NONE);
    }

    private static void write(Placement placement, ByteWriter out) {
        write(placement.source(), out);
        out.writeAll(placement.tags().entrySet(), tag -> {
            out.writeText(tag.getKey());
            out.writeText(tag.getValue());
        });
        out.writeBoolean(placement.softDeletes());
        out.writeBoolean(placement.history());
        out.writeAll(placement.versioned(), id -> out.writeSigned(id));
        out.writeAll(placement.withheld(), out::writeText);
    }

    private static Placement readPlacement(ByteReader in) {
        return new Placement(
                readName(in),
                ImmutableMap.copyOf(in.readAll(() -> Map.entry(in.readText(), in.readText()))),
                in.readBoolean(),
                in.readBoolean(),
                in.readAll(() -> (int) in.readSigned()),
                in.readAll(in::readText));
    }

    /** Writes one foreign key that cascades. */
    public static void write(Cascade cascade, ByteWriter out) {
        out.writeText(cascade.name());
        out.writeAll(cascade.columns(), id -> out.writeSigned(id));
        write(cascade.parent(), out);
        out.writeAll(cascade.parentColumns(), out::writeText);
        out.writeText(cascade.onDelete().name());
        out.writeText(cascade.onUpdate().name());
        out.writeAll(cascade.matches(), match -> {
            out.writeBoolean(match.ignoresCase());
            out.writeBoolean(match.ignoresTrailingSpaces());
        });
        out.writeBoolean(cascade.accepted());
    }

    /** Reads one foreign key that cascades. */
    public static Cascade readCascade(ByteReader in) {
        return new Cascade(
                in.readText(),
                in.readAll(() -> (int) in.readSigned()),
                readName(in),
                in.readAll(in::readText),
                Cascade.Action.valueOf(in.readText()),
                Cascade.Action.valueOf(in.readText()),
                in.readAll(() -> new Cascade.Match(in.readBoolean(), in.readBoolean())),
                in.readBoolean());
    }
}
