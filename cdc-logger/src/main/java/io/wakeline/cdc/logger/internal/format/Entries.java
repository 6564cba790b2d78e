package io.wakeline.cdc.logger.internal.format;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.spi.BoundsCodec;
import java.time.Instant;
import java.util.Set;

/**
 * The entries that fill a frame.
 *
 * <pre>
 * definition   u8 0, schema                   gives the schema the next number, from 0 at each restart frame
 * audience     u8 15, audience                who gets the entries that follow in this frame; at first, everyone
 * source       u8 14, text id, text position  the source's own transaction, for the changes that follow in this frame
 * entry        u8 tag, varint gap, varint schema number, then by tag:
 *   1 load, 2 insert   row                    a row is a varint length and its packed bytes
 *   3 update           old row, new row
 *   4 delete           old row
 *   5 truncate
 *   6 loading, 7 schema, 8 stale   backfill row, text reason          for the whole table and one transaction
 *   9 any notice       bytes of: text kind, backfill row, text reason, bounds, text span
 *
 * an audience is: u8 whether its names are those that are in, list of text name
 * </pre>
 *
 * Tags 9, 14 and 15 came with version 2 of the segment. A stale change has 16 added to its tag. The gap counts the
 * entries since the one before that went to other groups.
 */
public final class Entries {
    public static final int DEFINITION = 0;

    public static final int SOURCE = 14;
    public static final int AUDIENCE = 15;

    private static final int LOAD = 1;
    private static final int INSERT = 2;
    private static final int UPDATE = 3;
    private static final int DELETE = 4;
    private static final int TRUNCATE = 5;
    private static final int LOADING = 6;
    private static final int SCHEMA = 7;
    private static final int STALE = 8;
    private static final int NOTICE = 9;
    private static final int OF_STALE_TABLE = 16;
    private static final Operation[] OPERATIONS = {
        Operation.LOAD, Operation.INSERT, Operation.UPDATE, Operation.DELETE, Operation.TRUNCATE
    };

    private Entries() {}

    public static int tag(LogEntry entry) {
        if (entry instanceof Change change) {
            int tag = switch (change.operation()) {
                case LOAD -> LOAD;
                case INSERT -> INSERT;
                case UPDATE -> UPDATE;
                case DELETE -> DELETE;
                case TRUNCATE -> TRUNCATE;
            };
            return change.stale() ? tag + OF_STALE_TABLE : tag;
        }
        return NOTICE;
    }

    /** Writes what follows the schema number. */
    public static void writeBody(LogEntry entry, ByteWriter out) {
        if (entry instanceof Change change) {
            if (change.operation() == Operation.UPDATE) {
                change.before().writeTo(out);
            }
            if (change.operation() != Operation.TRUNCATE) {
                change.row().writeTo(out);
            }
        } else if (entry instanceof TableNotice notice) {
            ByteWriter body = new ByteWriter();
            body.writeText(notice.kind().name());
            notice.backfill().writeTo(body);
            body.writeText(notice.reason());
            BoundsCodec.write(notice.bounds(), body);
            body.writeText(notice.span().name());
            out.writeSized(body.toByteArray());
        }
    }

    /** Reads what follows the schema number. The empty row stands for the entry's schema. */
    public static LogEntry readBody(
            int tag, Position position, Instant time, SourceTransaction source, Row empty, ByteReader in) {
        TableSchema schema = empty.schema();
        int kind = tag % OF_STALE_TABLE;
        if (kind >= LOAD && kind <= TRUNCATE) {
            Row before = kind == UPDATE || kind == DELETE ? Row.readFrom(in, schema) : empty;
            Row after = kind <= UPDATE ? Row.readFrom(in, schema) : empty;
            return new Change(position, time, OPERATIONS[kind - LOAD], before, after, tag >= OF_STALE_TABLE, source);
        }
        return switch (kind) {
            case LOADING ->
                new TableNotice(position, time, TableNotice.Kind.LOADING, Row.readFrom(in, schema), in.readText());
            case SCHEMA ->
                new TableNotice(position, time, TableNotice.Kind.SCHEMA, Row.readFrom(in, schema), in.readText());
            case STALE ->
                new TableNotice(position, time, TableNotice.Kind.STALE, Row.readFrom(in, schema), in.readText());
            case NOTICE -> readNotice(position, time, schema, new ByteReader(in.readSized()));
            default -> throw new WakelineException("The entry at " + position + " has the unknown tag " + tag);
        };
    }

    public static void skipBody(int tag, ByteReader in) {
        int kind = tag % OF_STALE_TABLE;
        for (int parts = kind == UPDATE || (kind >= LOADING && kind <= STALE) ? 2 : kind == TRUNCATE ? 0 : 1;
                parts > 0;
                parts--) {
            in.skip(in.readSize());
        }
    }

    public static void write(Audience audience, ByteWriter out) {
        out.writeBoolean(audience.kind() == Audience.Kind.ONLY);
        out.writeAll(audience.names(), out::writeText);
    }

    public static void write(SourceTransaction source, ByteWriter out) {
        out.writeText(source.id());
        out.writeText(source.position());
    }

    public static SourceTransaction readSource(ByteReader in) {
        return new SourceTransaction(in.readText(), in.readText());
    }

    public static Audience readAudience(ByteReader in) {
        return new Audience(
                in.readBoolean() ? Audience.Kind.ONLY : Audience.Kind.EXCEPT, Set.copyOf(in.readAll(in::readText)));
    }

    private static TableNotice readNotice(Position position, Instant time, TableSchema schema, ByteReader in) {
        return new TableNotice(
                position,
                time,
                TableNotice.Kind.valueOf(in.readText()),
                Row.readFrom(in, schema),
                in.readText(),
                BoundsCodec.read(in),
                TableNotice.Span.valueOf(in.readText()));
    }
}
