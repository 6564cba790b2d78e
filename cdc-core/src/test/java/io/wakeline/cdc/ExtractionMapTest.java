package io.wakeline.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ExtractionMapTest {
    private static final TableSchema ORDERS = TableSchema.builder("public.orders")
            .column("id", ValueKind.INT32)
            .column("note", ValueKind.TEXT)
            .column("total", ValueKind.DECIMAL)
            .key("id")
            .build();
    private static final TableSchema KEY_ONLY = ORDERS.toBuilder()
            .identity(List.of("id"), "ALTER TABLE orders REPLICA IDENTITY FULL")
            .build();
    private static final ExtractionMap MAP = ExtractionMap.of("public.orders");
    private static final Position POSITION = Position.of(new LogId(7), 1, 17, 3);

    private static Change update(TableSchema schema) {
        return new Change(
                POSITION,
                Instant.parse("2026-01-05T10:00:00.123456Z"),
                Operation.UPDATE,
                Row.of(schema, 1, "a", SpecialValue.NAN),
                Row.of(schema, 1, "b", SpecialValue.NAN),
                false);
    }

    private static List<Change> apply(ExtractionMap map, Change change, TableSchema present) {
        List<Change> mapped = new ArrayList<>();
        map.bind(change.schema(), present).apply(change, entry -> mapped.add((Change) entry));
        return mapped;
    }

    @Test
    void picksRenamesAndConvertsColumns() {
        Change change = apply(MAP.columns("TOTAL", "id").rename("id", "number").asText("total"), update(ORDERS), ORDERS)
                .get(0);

        assertThat(change.after().toMap()).containsExactly(Map.entry("total", "NaN"), Map.entry("number", 1));
        assertThat(change.key()).hasToString("{number=1}");
    }

    @Test
    void addsTheDtlColumns() {
        ExtractionMap map = MAP.without("total")
                .withCaptureColumns()
                .withBeforeImages("note")
                .withChangeIndicators();

        assertThat(apply(map, update(ORDERS), ORDERS).get(0).after())
                .hasToString("{DTL__CAPXRESTART1=" + POSITION + ", DTL__CAPXRESTART2=" + POSITION
                        + ", DTL__CAPXUOW=17, DTL__CAPXUSER=, DTL__CAPXTIMESTAMP=20260105100000123456, DTL__CAPXACTION=U, id=1, note=b, "
                        + "DTL__BI_note=a, DTL__CI_id=N, DTL__CI_note=Y}");
    }

    @Test
    void imageTypeBaSplitsAnUpdateAtAscendingPositions() {
        List<Change> halves = apply(
                MAP.columns("note").withChangeIndicators().imageType(ExtractionMap.ImageType.BA),
                update(ORDERS),
                ORDERS);

        assertThat(halves)
                .map(half -> half.operation() + " " + half.row())
                .containsExactly("delete {note=a, DTL__CI_note=NULL}", "insert {note=b, DTL__CI_note=NULL}");
        assertThat(halves.get(0).position()).isLessThan(halves.get(1).position());
    }

    @Test
    void beforeImagesThatAreNotSentAreRefusedWithTheRemedy() {
        for (ExtractionMap map : List.of(
                MAP.withBeforeImages(), MAP.withChangeIndicators(), MAP.imageType(ExtractionMap.ImageType.BA))) {
            assertThat(map.problems(List.of(KEY_ONLY)))
                    .singleElement()
                    .asString()
                    .contains("Run at the source: ALTER TABLE orders REPLICA IDENTITY FULL;", "wholeRows()");
            assertThatThrownBy(() -> apply(map, update(KEY_ONLY), ORDERS)).hasMessageContaining("needs before images");
        }
    }

    @Test
    void reportsEveryMistakeAtOnce() {
        assertThat(MAP.columns("id", "note", "nope")
                        .without("sssn")
                        .rename("note", "id")
                        .problems(List.of(ORDERS)))
                .hasSize(3)
                .anyMatch(problem -> problem.contains("nope"))
                .anyMatch(problem -> problem.contains("sssn"));
    }

    @Test
    void fitsChangesFromBeforeAColumnWasRenamedOrAdded() {
        TableSchema present = TableSchema.builder("public.orders")
                .column("id", ValueKind.INT32)
                .column("secret", ValueKind.TEXT)
                .column("total", ValueKind.DECIMAL)
                .column("added", ValueKind.TEXT)
                .build();

        assertThat(apply(MAP.without("secret"), update(ORDERS), present)
                        .get(0)
                        .after()
                        .toMap())
                .containsOnlyKeys("id", "total");
        assertThat(apply(MAP.columns("id", "added"), update(ORDERS), present)
                        .get(0)
                        .after()
                        .toMap())
                .containsOnlyKeys("id");
    }
}
