package io.wakeline.cdc.avro;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LayoutsTest {
    private static final TableSchema TABLE = TableSchema.builder("public.t")
            .column("id", ValueKind.INT32)
            .column("note", ValueKind.TEXT)
            .build();
    private static final Change UPDATE = new Change(
            Position.of(new LogId(1), 1, 1, 0),
            Instant.EPOCH,
            Operation.UPDATE,
            new RowBuilder(TABLE).addLong(1).addAbsent().build(),
            Row.of(TABLE, 2, null),
            false);

    private static String roundTrip(AvroFormat format, Change change) {
        AvroEncoder encoder = AvroEncoder.of(format);
        return AvroDecoder.of(encoder.schema(TABLE).toString(), format.encoding())
                .decode(encoder.encode(change))
                .toString()
                .replace("\"", "");
    }

    @Test
    void nestedAndGenericHoldWhatFlatDoes() {
        assertThat(roundTrip(AvroFormat.of(AvroLayout.NESTED), UPDATE))
                .endsWith(
                        "INFA_OP_TYPE: UPDATE_EVENT, columns: {id: 2, note: null}, "
                                + "isPresent: {id_Present: true, note_Present: true}, beforeImageValues: {id_BeforeImage: 1, note_BeforeImage: null}, "
                                + "isPresentIndicatorsForBeforeImages: {id_BeforeImage_Present: true, note_BeforeImage_Present: false}}");
        assertThat(roundTrip(AvroFormat.of(AvroLayout.GENERIC), UPDATE))
                .endsWith(
                        "{name: INFA_OP_TYPE, value: UPDATE_EVENT, type: TEXT}], columns: ["
                                + "{name: id, value: 2, isPresent: true, beforeImage: 1, isPresentBeforeImage: true}, "
                                + "{name: note, value: null, isPresent: true, beforeImage: null, isPresentBeforeImage: false}]}");
    }

    @ParameterizedTest
    @EnumSource
    void neitherWrapperNorEncodingChangesTheMessage(AvroLayout layout) {
        AvroFormat plain = AvroFormat.of(layout);
        Change hostile = UPDATE.withRows(row -> row.with("note", "\"'\r\n\1]]>../😀"));
        Change truncate = new Change(
                UPDATE.position(), Instant.EPOCH, Operation.TRUNCATE, Row.empty(TABLE), Row.empty(TABLE), false);
        for (AvroFormat format :
                List.of(plain.inJson(), plain.inWrapper(), plain.inWrapper().inJson())) {
            assertThat(roundTrip(format, hostile))
                    .isEqualTo(roundTrip(plain, hostile))
                    .contains("]]>../😀");
            assertThat(roundTrip(format, truncate)).isEqualTo(roundTrip(plain, truncate));
        }
    }
}
