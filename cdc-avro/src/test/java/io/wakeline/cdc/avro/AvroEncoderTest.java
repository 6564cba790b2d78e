package io.wakeline.cdc.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;

class AvroEncoderTest {
    private static final Position POSITION = Position.of(new LogId(1), 1, 1, 0);

    private static Change insert(Row row) {
        return new Change(POSITION, Instant.EPOCH, Operation.INSERT, Row.empty(row.schema()), row, false);
    }

    private static GenericRecord decode(Change change) {
        AvroEncoder encoder = AvroEncoder.flat();
        Schema schema =
                new Schema.Parser().parse(encoder.schema(change.schema()).toString());
        try {
            return new GenericDatumReader<GenericRecord>(schema)
                    .read(null, DecoderFactory.get().binaryDecoder(encoder.encode(change), null));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static Object roundTrip(ColumnType type, Object value) {
        return decode(insert(
                        Row.of(TableSchema.builder("public.t").column("c", type).build(), value)))
                .get("c");
    }

    @Test
    void tellsValueNullAndNotPresentApart() {
        TableSchema schema = TableSchema.builder("public.t")
                .column("a", ValueKind.INT32)
                .column("b", ValueKind.TEXT)
                .build();
        Row before = new RowBuilder(schema).addLong(1).addAbsent().build();

        assertThat(decode(
                        new Change(POSITION, Instant.EPOCH, Operation.UPDATE, before, Row.of(schema, 2, null), false)))
                .hasToString("""
                {"INFA_SEQUENCE": "%s", "INFA_TABLE_NAME": "public.t", "INFA_OP_TYPE": "UPDATE_EVENT", \
                "a": 2, "a_Present": true, "a_BeforeImage": 1, "a_BeforeImage_Present": true, \
                "b": null, "b_Present": true, "b_BeforeImage": null, "b_BeforeImage_Present": false}""", POSITION);
        GenericRecord delete =
                decode(new Change(POSITION, Instant.EPOCH, Operation.DELETE, before, Row.empty(schema), false));
        assertThat(List.of(delete.get("a"), delete.get("b_Present"), delete.get("a_BeforeImage_Present")))
                .containsExactly(1, false, false);
    }

    @Test
    void usesLogicalTypes() {
        UUID uuid = UUID.fromString("01234567-89ab-cdef-0123-456789abcdef");
        assertThat(roundTrip(ColumnType.of(ValueKind.UUID), uuid)).hasToString(uuid.toString());
        assertThat(roundTrip(ColumnType.of(ValueKind.DATE), LocalDate.of(1969, 12, 31)))
                .isEqualTo(-1);
        assertThat(roundTrip(ColumnType.of(ValueKind.TIME), LocalTime.of(0, 0, 1, 1000)))
                .isEqualTo(1_000_001L);
        assertThat(roundTrip(ColumnType.of(ValueKind.INSTANT), Instant.EPOCH.minusNanos(1000)))
                .isEqualTo(-1L);
        assertThat(roundTrip(ColumnType.of(ValueKind.FLOAT32), 1.5f)).isEqualTo(1.5f);
        assertThat(roundTrip(ColumnType.of(ValueKind.FLOAT64), -0.1)).isEqualTo(-0.1);
        assertThat(roundTrip(ColumnType.of(ValueKind.DATE), SpecialValue.INFINITY))
                .isEqualTo(Integer.MAX_VALUE);
        assertThat(roundTrip(ColumnType.of(ValueKind.TIMESTAMP), SpecialValue.NEGATIVE_INFINITY))
                .isEqualTo(Long.MIN_VALUE);
        assertThat(roundTrip(ColumnType.of(ValueKind.DECIMAL), new BigDecimal("17.6850")))
                .hasToString("17.6850");
        assertThat(roundTrip(ColumnType.of(ValueKind.DECIMAL), SpecialValue.NAN))
                .hasToString("NaN");
        assertThat(roundTrip(ColumnType.decimal(5, -2), new BigDecimal(100)))
                .isEqualTo(ByteBuffer.wrap(new byte[] {100}));
    }

    @Property(seed = "4")
    void aDecimalIsItsShortestTwosComplement(@ForAll long unscaled) {
        assertThat(roundTrip(ColumnType.decimal(20, 2), BigDecimal.valueOf(unscaled, 2)))
                .isEqualTo(ByteBuffer.wrap(BigInteger.valueOf(unscaled).toByteArray()));
    }

    @Test
    void whatAvroCannotHoldStopsWithTheWayOut() {
        Map<ColumnType, Object> unfit = Map.of(
                ColumnType.decimal(12, 2),
                SpecialValue.NAN,
                ColumnType.decimal(12, 1),
                new BigDecimal("0.25"),
                ColumnType.of(ValueKind.TIME),
                new SpecialValue("24:00:00"),
                ColumnType.of(ValueKind.INSTANT),
                Instant.ofEpochSecond(0, 1),
                ColumnType.of(ValueKind.TIMESTAMP),
                LocalDateTime.of(294_276, 12, 31, 0, 0));
        unfit.forEach((type, value) -> assertThatThrownBy(() -> roundTrip(type, value))
                .hasMessageContainingAll("column c", "public.t", POSITION.toString(), "asText(\"c\")"));
    }

    @Property(seed = "5")
    void anyColumnNamesGiveALegalSchema(@ForAll("names") Set<String> names) {
        String first = names.iterator().next();
        TableSchema.Builder schema = TableSchema.builder(new TableName(first, first));
        names.forEach(name -> schema.column(name, ValueKind.INT32));

        GenericRecord record = decode(insert(
                Row.of(schema.build(), IntStream.range(0, names.size()).boxed().toArray())));

        assertThat(record.getSchema().getFields())
                .allMatch(field -> field.name().matches("[A-Za-z_]\\w*"))
                .map(field -> field.getProp("columnName"))
                .containsAll(names);
    }

    @Provide
    Arbitrary<Set<String>> names() {
        return Arbitraries.of(
                        "a",
                        "$",
                        "#",
                        "1",
                        "_",
                        "_x0024",
                        "x0024",
                        "_Present",
                        "_BeforeImage",
                        "INFA_SEQUENCE",
                        "DTL__",
                        "int",
                        "名",
                        "😀",
                        "\n")
                .list()
                .ofMinSize(1)
                .ofMaxSize(3)
                .map(parts -> String.join("", parts))
                .set()
                .ofMinSize(1)
                .ofMaxSize(60);
    }
}
