package io.wakeline.cdc.logger.internal.format;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.spi.CaptureTerms;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.logger.spi.TableLoads;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.spi.BoundsCodec;
import io.wakeline.cdc.spi.KeyOrder;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The stored form of a table.
 *
 * <pre>
 * schema, list of varint group, list of text column, list of varint withheld id, varint first in, varint last load for all
 * u8 state: 0 live, 1 doubted (text cause, text reason), 2 loading (load), 3 suspended (text reason), 4 dropped
 * list of: text consumer, varint its last load; or '!' before its name and 0, if its last load was cancelled
 * list of requests: text consumer, text cause
 * list of stale parts: bounds, text reason
 * u8 whether a load from the row store follows, [load]
 * list of masks: text column, text id
 * u8 events only
 *
 * load: text cause, text reason, bounds, audience, audience that returns, varint rows, varint estimate,
 *       u8 cursor: 0 start, 1 key (schema, text rules, row, list of missing row), 2 spooled, 3 end,
 *       4 stored (text key)
 * </pre>
 *
 * Before version 3 of the manifest, the first line was followed only by a sentence that said why the table was stale.
 */
final class TableCodec {
    private static final List<Class<? extends TableState>> STATES = List.of(
            TableState.Live.class,
            TableState.Doubted.class,
            TableState.Loading.class,
            TableState.Suspended.class,
            TableState.Dropped.class);
    private static final List<Class<? extends LoadCursor>> CURSORS = List.of(
            LoadCursor.Start.class,
            LoadCursor.Key.class,
            LoadCursor.Spooled.class,
            LoadCursor.End.class,
            LoadCursor.Stored.class);

    /** No consumer's name starts with it. */
    private static final String CANCELLED = "!";

    private TableCodec() {}

    static void write(LoggedTable table, ByteWriter out) {
        SchemaCodec.write(table.schema(), out);
        out.writeAll(table.groups(), group -> out.writeVarint(group));
        out.writeAll(table.terms().columns(), out::writeText);
        out.writeAll(table.withheld(), id -> out.writeVarint(id));
        out.writeVarint(table.firstIn());
        out.writeVarint(table.loads().lastForAll());
        write(storedState(table), out);
        Map<String, Long> lastFor = new LinkedHashMap<>(table.loads().lastFor());
        table.loads().cancelledFor().forEach(consumer -> lastFor.put(CANCELLED + consumer, 0L));
        out.writeAll(lastFor.entrySet(), last -> {
            out.writeText(last.getKey());
            out.writeVarint(last.getValue());
        });
        out.writeAll(table.loads().requests().entrySet(), request -> {
            out.writeText(request.getKey());
            out.writeText(request.getValue().name());
        });
        out.writeAll(table.loads().staleParts().entrySet(), part -> {
            BoundsCodec.write(part.getKey(), out);
            out.writeText(part.getValue());
        });
        out.writeBoolean(table.loads().fromStore().isPresent());
        table.loads().fromStore().ifPresent(load -> write(load, out));
        out.writeAll(table.terms().masks().entrySet(), mask -> {
            out.writeText(mask.getKey());
            out.writeText(mask.getValue());
        });
        out.writeBoolean(table.terms().eventsOnly());
    }

    /**
     * A cursor contains unmasked key values. If the key is masked, the cursor is not stored, and the load restarts
     * after a crash.
     */
    private static TableState storedState(LoggedTable table) {
        return table.load()
                .filter(load -> load.cursor() instanceof LoadCursor.Key cursor
                        && cursor.order().key().columns().stream()
                                .anyMatch(key -> table.masked().contains(key.id())))
                .<TableState>map(load -> new TableState.Loading(load.restarted()))
                .orElse(table.state());
    }

    static LoggedTable read(ByteReader in) {
        LoggedTable start = readStart(in);
        TableState state = readState(in);
        Map<String, Long> lastFor = ImmutableMap.copyOf(in.readAll(() -> Map.entry(in.readText(), in.readVarint())));
        TableLoads loads = new TableLoads(
                start.loads().lastForAll(),
                Maps.filterKeys(lastFor, name -> !name.startsWith(CANCELLED)),
                lastFor.keySet().stream()
                        .filter(name -> name.startsWith(CANCELLED))
                        .map(name -> name.substring(CANCELLED.length()))
                        .collect(Collectors.toSet()),
                ImmutableMap.copyOf(in.readAll(() -> Map.entry(in.readText(), readCause(in)))),
                ImmutableMap.copyOf(in.readAll(() -> Map.entry(BoundsCodec.read(in), in.readText()))),
                in.readBoolean() ? Optional.of(readLoad(in)) : Optional.empty());
        CaptureTerms terms = new CaptureTerms(
                start.terms().columns(),
                ImmutableMap.copyOf(in.readAll(() -> Map.entry(in.readText(), in.readText()))),
                in.readBoolean());
        return new LoggedTable(start.schema(), start.groups(), terms, start.withheld(), start.firstIn(), state, loads);
    }

    /**
     * Reads a table from a manifest before version 3. In those versions a load request made the table stale, and
     * consumers were told so, so it stays stale until its load.
     */
    static LoggedTable readBeforeVersion3(ByteReader in) {
        LoggedTable table = readStart(in);
        String sentence = in.readText();
        if (sentence.startsWith("a load was asked for")) {
            LoadCause cause = sentence.contains("of all tables") ? LoadCause.ALL_ASKED_FOR : LoadCause.ASKED_FOR;
            return table.with(new TableState.Doubted(cause)).with(table.loads().withRequest(TableLoads.FOR_ALL, cause));
        } else if (sentence.equals("its registration has another column list")) {
            return table.with(new TableState.Doubted(LoadCause.REGISTRATION, sentence));
        } else if (sentence.startsWith("its registration ")) {
            return table.with(new TableState.Suspended(sentence));
        }
        return sentence.isEmpty() ? table : table.with(new TableState.Doubted(LoadCause.SOURCE, sentence));
    }

    private static LoggedTable readStart(ByteReader in) {
        return new LoggedTable(
                SchemaCodec.read(in),
                in.readAll(in::readSize),
                new CaptureTerms(in.readAll(in::readText), Map.of(), false),
                in.readAll(in::readSize),
                in.readVarint(),
                new TableState.Live(),
                TableLoads.since(in.readVarint()));
    }

    private static void write(TableState state, ByteWriter out) {
        out.write(STATES.indexOf(state.getClass()));
        if (state instanceof TableState.Doubted doubted) {
            out.writeText(doubted.cause().name());
            out.writeText(doubted.reason());
        } else if (state instanceof TableState.Suspended suspended) {
            out.writeText(suspended.reason());
        } else if (state instanceof TableState.Loading loading) {
            write(loading.load(), out);
        }
    }

    private static TableState readState(ByteReader in) {
        return switch (in.readByte()) {
            case 0 -> new TableState.Live();
            case 1 -> new TableState.Doubted(readCause(in), in.readText());
            case 2 -> new TableState.Loading(readLoad(in));
            case 3 -> new TableState.Suspended(in.readText());
            default -> new TableState.Dropped();
        };
    }

    private static void write(TableLoad load, ByteWriter out) {
        out.writeText(load.cause().name());
        out.writeText(load.reason());
        BoundsCodec.write(load.bounds(), out);
        Entries.write(load.audience(), out);
        Entries.write(load.returning(), out);
        out.writeVarint(load.rows());
        out.writeVarint(load.estimate());
        out.write(CURSORS.indexOf(load.cursor().getClass()));
        if (load.cursor() instanceof LoadCursor.Key key) {
            SchemaCodec.write(key.order().key(), out);
            out.writeText(key.order().rules());
            key.last().writeTo(out);
            out.writeAll(key.missing(), missing -> missing.writeTo(out));
        } else if (load.cursor() instanceof LoadCursor.Stored stored) {
            out.writeText(stored.last());
        }
    }

    private static TableLoad readLoad(ByteReader in) {
        return new TableLoad(
                readCause(in),
                in.readText(),
                BoundsCodec.read(in),
                Entries.readAudience(in),
                Entries.readAudience(in),
                in.readVarint(),
                in.readVarint(),
                readCursor(in));
    }

    private static LoadCursor readCursor(ByteReader in) {
        return switch (in.readByte()) {
            case 0 -> new LoadCursor.Start();
            case 1 -> {
                KeyOrder order = new KeyOrder(SchemaCodec.read(in), in.readText());
                yield new LoadCursor.Key(
                        order,
                        Row.readFrom(in, order.key()),
                        Set.copyOf(in.readAll(() -> Row.readFrom(in, order.key()))));
            }
            case 2 -> new LoadCursor.Spooled();
            case 4 -> new LoadCursor.Stored(in.readText());
            default -> new LoadCursor.End();
        };
    }

    private static LoadCause readCause(ByteReader in) {
        return LoadCause.valueOf(in.readText());
    }
}
