package io.wakeline.cdc.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Avro's own library resolves a record from before a column was added with a default. */
class BackfillTest {
    private static final TableSchema BEFORE =
            TableSchema.builder("a.b").column("id", ValueKind.INT32).key("id").build();

    static Stream<Arguments> defaults() {
        return Stream.of(
                Arguments.of(ColumnType.of(ValueKind.TEXT), "stärter \"😀\""),
                Arguments.of(ColumnType.of(ValueKind.BOOLEAN), true),
                Arguments.of(ColumnType.of(ValueKind.INT16), 7),
                Arguments.of(ColumnType.of(ValueKind.INT64), Long.MIN_VALUE),
                Arguments.of(ColumnType.of(ValueKind.FLOAT32), 0.1f),
                Arguments.of(ColumnType.of(ValueKind.FLOAT64), 1e-300),
                Arguments.of(ColumnType.decimal(12, 2), new BigDecimal("-1234.50")),
                Arguments.of(ColumnType.of(ValueKind.DECIMAL), new BigDecimal("1.500")),
                Arguments.of(ColumnType.of(ValueKind.BYTES), new byte[] {0, -1, 127, -128}),
                Arguments.of(ColumnType.of(ValueKind.UUID), new UUID(1, 2)),
                Arguments.of(ColumnType.of(ValueKind.DATE), SpecialValue.INFINITY),
                Arguments.of(ColumnType.of(ValueKind.INSTANT), Instant.parse("2026-01-05T10:00:00.123456Z")));
    }

    private static TableSchema added(ColumnType type, Object value) {
        TableSchema schema = BEFORE.toBuilder().column("v", type).build();
        return schema.withBackfill(new RowBuilder(schema).addAbsent().add(value).build());
    }

    private static GenericRecord read(AvroEncoder encoder, Row row, TableSchema readAs) throws IOException {
        Change change =
                new Change(Position.of(new LogId(1), 1, 1, 0), Instant.EPOCH, Operation.UPDATE, row, row, false);
        Schema reader = new Schema.Parser().parse(encoder.schema(readAs).toString());
        return new GenericDatumReader<GenericRecord>(encoder.schema(row.schema()), reader)
                .read(null, DecoderFactory.get().binaryDecoder(encoder.encode(change), null));
    }

    @ParameterizedTest
    @MethodSource("defaults")
    void anOldRecordReadsAsARowThatHoldsTheDefault(ColumnType type, Object value) throws IOException {
        TableSchema after = added(type, value);
        for (AvroLayout layout : List.of(AvroLayout.FLAT, AvroLayout.NESTED)) {
            AvroEncoder encoder = AvroEncoder.of(AvroFormat.of(layout));
            Function<GenericRecord, Object> cell =
                    record -> (layout == AvroLayout.FLAT ? record : (GenericRecord) record.get("columns")).get("v");

            assertThat(cell.apply(read(encoder, Row.of(BEFORE, 1), after)))
                    .isNotNull()
                    .isEqualTo(cell.apply(read(encoder, Row.of(after, 1, value), after)));
            assertThat(cell.apply(read(encoder, Row.of(after, 1, null), after))).isNull();
            assertThat(Compatibility.problem(encoder.schema(BEFORE), encoder.schema(after), List.of()))
                    .isEmpty();
        }
    }

    @Test
    void aRecordThatAMapLeftTheColumnOutOfIsNotReadWithItsDefault() {
        TableSchema after = added(ColumnType.of(ValueKind.TEXT), "starter");
        Schema narrow = new Schema.Parser()
                .parse(AvroEncoder.flat()
                        .schema(ExtractionMap.of("a.b")
                                .without("v")
                                .bind(after, after)
                                .schema())
                        .toString());

        assertThat(Compatibility.problem(AvroEncoder.flat().schema(BEFORE), narrow, List.of()))
                .isEmpty();
        assertThat(Compatibility.problem(narrow, AvroEncoder.flat().schema(after), List.of()))
                .hasValue("column v was left out of them, and they would show its default");
    }

    @Test
    void theDefaultGoesThroughMapsAndTheGenericLayoutListsIt() throws IOException {
        TableSchema after = added(ColumnType.decimal(4, 1), SpecialValue.NAN);
        assertThatThrownBy(() -> AvroEncoder.flat().schema(after))
                .hasMessageContainingAll("column v of a.b", "asText(\"v\")");

        assertThatThrownBy(() -> AvroEncoder.flat().schema(added(ColumnType.of(ValueKind.FLOAT64), Double.NaN)))
                .hasMessageContaining("column v of a.b");
        TableSchema mapped = ExtractionMap.of("a.b")
                .asText("v")
                .rename("v", "w")
                .bind(after, after)
                .schema();
        assertThat(read(AvroEncoder.flat(), Row.of(BEFORE, 1), mapped).get("w")).hasToString("NaN");
        assertThat(read(AvroEncoder.of(AvroFormat.of(AvroLayout.GENERIC)), Row.of(after, 1, null), after)
                        .get("meta_data")
                        .toString())
                .contains("\"BACKFILL:v\", \"value\": \"NaN\"");
    }
}
