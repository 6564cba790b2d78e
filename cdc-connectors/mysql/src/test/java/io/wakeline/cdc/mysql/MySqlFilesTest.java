package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.shyiko.mysql.binlog.BinaryLogFileReader;
import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.TransactionPayloadEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonBinary;
import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Reads each file in the folder {@code -Dbinlogs}, as real MySQL servers wrote them, beside the decoder of mysql-binlog-connector-java. */
@EnabledIfSystemProperty(named = "binlogs", matches = ".+")
class MySqlFilesTest {
    private static final int BINARY_COLLATION = 63;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Charsets charsets = new Charsets(() -> {
        throw new AssertionError("Every text is taken for UTF-8");
    });

    private final Map<Long, TableMap> maps = new HashMap<>();
    private final List<Row> rows = new ArrayList<>();
    private final List<String> gtids = new ArrayList<>();
    private final List<Serializable[]> theirRows = new ArrayList<>();
    private final List<String> theirGtids = new ArrayList<>();

    static List<Path> files() throws IOException {
        return DurableFiles.list(Path.of(System.getProperty("binlogs")));
    }

    @ParameterizedTest
    @MethodSource("files")
    void bothReadTheSameRowsAndGtids(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        try (EventDecoder decoder = new EventDecoder()) {
            for (Wire in = new Wire(bytes, 4, bytes.length); in.remaining() > 0; ) {
                int at = in.skip(0);
                for (Event event = decoder.decode(in.take((int) new Wire(bytes, at + 9, at + 13).little(4)));
                        event != null;
                        event = decoder.inner()) {
                    read(event);
                }
            }
        }
        EventDeserializer theirs = new EventDeserializer();
        theirs.setCompatibilityMode(
                EventDeserializer.CompatibilityMode.DATE_AND_TIME_AS_LONG_MICRO,
                EventDeserializer.CompatibilityMode.CHAR_AND_BINARY_AS_BYTE_ARRAY);
        try (BinaryLogFileReader reader = new BinaryLogFileReader(file.toFile(), theirs)) {
            for (var event = reader.readEvent(); event != null; event = reader.readEvent()) {
                readTheirs(event.getData());
            }
        }

        assertThat(gtids).containsAll(theirGtids);
        assertThat(rows).hasSameSizeAs(theirRows);
        for (int index = 0; index < rows.size(); index++) {
            List<Cell> cells =
                    Streams.stream(rows.get(index)).filter(Cell::isPresent).toList();
            assertThat(cells).hasSameSizeAs(theirRows.get(index));
            for (int column = 0; column < cells.size(); column++) {
                compare(cells.get(column), theirRows.get(index)[column]);
            }
        }
        System.out.println(file.getFileName() + ": " + rows.size() + " rows, " + gtids.size() + " GTIDs");
    }

    private void read(Event event) {
        Wire in = event.body();
        switch (event.kind()) {
            case UNKNOWN -> throw new AssertionError("An event has the type " + event.type());
            case GTID -> gtids.add(GroupStart.of(event).gtid().toString());
            case EARLIER_GTIDS ->
                assertThat(((IntervalGtids) IntervalGtids.parse(
                                        IntervalGtids.read(event.body()).toString()))
                                .encode())
                        .isEqualTo(in.take(in.remaining()));
            case TABLE_MAP -> {
                long id = in.little(6);
                in.skip(2);
                maps.put(id, new TableMap(in));
            }
            case INSERTS, UPDATES, DELETES -> readRows(event, maps.get(RowsDecoder.tableId(event)));
            default -> {}
        }
    }

    /** The other decoder has no partial JSON. */
    private void readRows(Event event, TableMap map) {
        new RowsDecoder(map, definition(map), charsets, KeyLiterals.Recorder.NONE)
                .decode(event, new RowsDecoder.Changes() {
                    @Override
                    public void lacksColumns() {}

                    @Override
                    public void add(Row before, Row after) {
                        if (event.type() != 39) {
                            Stream.of(before, after).filter(Objects::nonNull).forEach(rows::add);
                        }
                    }
                });
    }

    /** Without full metadata, strings are taken for bytes, and labels are their own numbers. */
    private static TableSpec definition(TableMap map) {
        if (!map.names().isEmpty()) {
            return map.describe(Flavor.MYSQL, id -> id == BINARY_COLLATION ? "binary" : "utf8mb4");
        }
        List<String> numbers =
                IntStream.rangeClosed(1, 255).mapToObj(Integer::toString).toList();
        List<ColumnSpec> columns = new ArrayList<>();
        for (WireColumn column : map.columns()) {
            DataType type = column.hasLabels()
                    ? new DataType(column.type(true).name(), false, 0, 0, "utf8mb4", numbers)
                    : column.type(true);
            columns.add(ColumnSpec.of("c" + columns.size(), type, true, ""));
        }
        return new TableSpec(map.name(), columns, List.of(), List.of(), "", 0);
    }

    private void readTheirs(EventData data) {
        if (data instanceof TransactionPayloadEventData payload) {
            payload.getUncompressedEvents().forEach(event -> readTheirs(event.getData()));
        } else if (data instanceof GtidEventData gtid && gtid.getMySqlGtid().getTransactionId() > 0) {
            theirGtids.add(gtid.getMySqlGtid().toString());
        } else if (data instanceof WriteRowsEventData written) {
            theirRows.addAll(written.getRows());
        } else if (data instanceof DeleteRowsEventData deleted) {
            theirRows.addAll(deleted.getRows());
        } else if (data instanceof UpdateRowsEventData updated) {
            updated.getRows().forEach(pair -> Collections.addAll(theirRows, pair.getKey(), pair.getValue()));
        }
    }

    /** The other decoder is known to lose signs, zero dates and labels, so those are printed to be read. */
    private static void compare(Cell cell, Serializable theirs) throws IOException {
        String type = cell.column().type().sourceName();
        if (cell.isNull()) {
            assertThat(theirs).isNull();
        } else if (cell.isSpecial() || type.equals("enum") || type.equals("set")) {
            if (!cell.asText().matches("[\\d,]*")) {
                System.out.println(type + " " + cell.asText() + " beside " + theirs);
            } else {
                assertThat(Splitter.on(',')
                                .omitEmptyStrings()
                                .splitToStream(cell.asText())
                                .mapToLong(Long::parseLong)
                                .map(number -> type.equals("set") ? 1L << (number - 1) : number)
                                .sum())
                        .isEqualTo(((Number) theirs).longValue());
            }
        } else if (type.equals("json")) {
            byte[] binary = (byte[]) theirs;
            String other = binary.length == 0 ? "null" : JsonBinary.parseAsString(binary);
            // The server prints a value's type before its bytes, and six digits of a time.
            assertThat(JSON.readTree(
                            cell.asText().replaceAll("base64:type\\d+:", "").replaceAll("(:\\d\\d)\\.000000", "$1")))
                    .isEqualTo(JSON.readTree(other));
        } else if (theirs instanceof byte[] bytes) {
            byte[] ours = cell.kind() == ValueKind.TEXT ? cell.asText().getBytes(UTF_8) : cell.asBytes();
            assertThat(ours).isEqualTo(type.equals("binary") ? Arrays.copyOf(bytes, ours.length) : bytes);
        } else if (theirs instanceof BitSet bits) {
            assertThat(cell.asText().replace("true", "1").replace("false", "0"))
                    .isEqualTo(bits.isEmpty() ? "0" : Long.toUnsignedString(bits.toLongArray()[0]));
        } else {
            assertThat(numberOf(cell)).as("%s", cell.column()).isEqualByComparingTo(new BigDecimal(theirs.toString()));
        }
    }

    private static BigDecimal numberOf(Cell cell) {
        Object value = cell.value();
        Object moment = value instanceof LocalDate day
                ? day.atStartOfDay()
                : value instanceof LocalTime time ? time.atDate(LocalDate.EPOCH) : value;
        Object instant = moment instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : moment;
        return instant instanceof Instant time
                ? BigDecimal.valueOf(ChronoUnit.MICROS.between(Instant.EPOCH, time))
                : new BigDecimal(cell.asText());
    }
}
