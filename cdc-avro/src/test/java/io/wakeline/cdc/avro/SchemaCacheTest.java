package io.wakeline.cdc.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SchemaCacheTest {
    private static final TablePattern ALL = TablePattern.parse("*.*");
    private static final Column ID = column(1, "id", ColumnType.of(ValueKind.INT32));
    private static final Column PRICE = column(2, "price", ColumnType.decimal(4, 1));
    private static final Column DAY = column(3, "day", ColumnType.of(ValueKind.DATE));
    private static final TableSchema FIRST = table(ID, PRICE, DAY);

    @TempDir
    Path instance;

    private static Column column(int id, String name, ColumnType type) {
        return new Column(id, name, type, true, null);
    }

    private static TableSchema table(Column... columns) {
        return TableSchema.builder("public.t").columns(List.of(columns)).build();
    }

    private AvroEncoder opened(AvroFormat format) {
        AvroEncoder encoder = AvroEncoder.of(format);
        encoder.open(new SinkContext(new LogId(1), "a", instance));
        return encoder;
    }

    @Test
    void followsWhatStillReadsCorrectly() throws IOException {
        AvroEncoder encoder = opened(AvroFormat.of(AvroLayout.FLAT));
        Change old = new Change(
                Position.of(new LogId(1), 1, 1, 0),
                Instant.EPOCH,
                Operation.INSERT,
                Row.empty(FIRST),
                Row.of(FIRST, 7, null, null),
                false);
        TableSchema next = table(
                        column(1, "number", ColumnType.of(ValueKind.INT64)),
                        column(2, "price", ColumnType.decimal(9, 1)),
                        column(4, "added", DAY.type()))
                .toBuilder()
                .formerNames(List.of(new TableSchema.FormerName(1, "id")))
                .build();

        GenericRecord read = new GenericDatumReader<GenericRecord>(encoder.schema(FIRST), encoder.schema(next))
                .read(null, DecoderFactory.get().binaryDecoder(encoder.encode(old), null));

        assertThat(List.of(read.get("number"), read.get("number_Present"), read.get("added_Present")))
                .containsExactly(7L, true, false);
        assertThat(SchemaCache.of(instance).report())
                .singleElement()
                .extracting(SchemaCache.Entry::version)
                .isEqualTo(2);
    }

    @Test
    void stopsAtWhatWouldBeMisreadUntilItIsAccepted() {
        List<TableSchema> misread = List.of(
                table(ID, column(2, "price", ColumnType.decimal(10, 3))),
                table(ID, column(3, "day", ColumnType.of(ValueKind.INSTANT))),
                table(ID, column(4, "price", PRICE.type())),
                table(column(1, "id", ColumnType.of(ValueKind.TEXT))));
        for (AvroFormat format : List.of(
                AvroFormat.of(AvroLayout.FLAT), AvroFormat.of(AvroLayout.NESTED).inWrapper())) {
            for (TableSchema next : misread) {
                SchemaCache.of(instance).clear(ALL);
                opened(format).schema(FIRST);

                assertThatThrownBy(() -> opened(format).schema(next))
                        .hasMessageContainingAll(
                                "public.t would be misread", ".reset(TablePattern.parse(\"public.t\"))");
                assertThat(SchemaCache.of(instance).reset(ALL)).containsExactly(FIRST.table());
                assertThat(opened(format).schema(next))
                        .isNotEqualTo(opened(format).schema(FIRST));
            }
        }
    }
}
