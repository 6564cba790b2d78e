package io.wakeline.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class RowTest {
    record Typed(ValueKind kind, Object value, boolean present) {}

    private static final TableSchema ORDERS = TableSchema.builder("public.orders")
            .column("id", ValueKind.INT32)
            .column("note", ValueKind.TEXT)
            .column("total", ValueKind.DECIMAL)
            .key("id")
            .build();

    @Property(seed = "1", tries = 500)
    void everyCellComesBackAsItWasPacked(@ForAll("cells") List<Typed> cells) {
        TableSchema.Builder columns = TableSchema.builder("a.b");
        IntStream.range(0, cells.size())
                .forEach(index -> columns.column("c" + index, cells.get(index).kind()));
        TableSchema schema = columns.build();
        RowBuilder builder = new RowBuilder(schema);
        for (Typed cell : cells) {
            if (cell.present()) {
                builder.add(cell.value());
            } else {
                builder.addAbsent();
            }
        }
        ByteWriter stored = new ByteWriter();
        builder.build().writeTo(stored);
        Row row = Row.readFrom(new ByteReader(stored.toByteArray()), schema);

        for (int index = 0; index < cells.size(); index++) {
            Typed expected = cells.get(index);
            assertThat(row.cell(index).isPresent()).isEqualTo(expected.present());
            if (expected.present()) {
                assertThat(row.cell(index).value()).isEqualTo(expected.value());
            }
            builder.addCell(row.cell(index));
        }
        assertThat(builder.build()).isEqualTo(row);
        row.forEach(builder::addCell);
        assertThat(builder.build()).isEqualTo(row);
    }

    @Property(seed = "1", tries = 500)
    void hexadecimalDigitsAreThoseOfTheJdk(@ForAll long value, @ForAll @IntRange(min = 1, max = 16) int digits) {
        ByteWriter out = new ByteWriter(0);
        out.writeHex(value, digits);

        assertThat(out.toByteArray()).asString().isEqualTo(HexFormat.of().toHexDigits(value, digits));
    }

    @Property(seed = "1", tries = 500)
    void timesPrintInIso8601(
            @ForAll @LongRange(min = -5_000_000_000L, max = 9_000_000_000L) long minutes,
            @ForAll @IntRange(max = 59) int second,
            @ForAll @IntRange(max = 999_999_999) int nano) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(60 * minutes + second, nano, ZoneOffset.UTC);
        TableSchema schema = TableSchema.builder("a.b")
                .column("t", ValueKind.TIME)
                .column("ts", ValueKind.TIMESTAMP)
                .build();

        assertThat(Row.of(schema, time.toLocalTime(), time))
                .map(Cell::asText)
                .containsExactly(
                        DateTimeFormatter.ISO_LOCAL_TIME.format(time),
                        DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time));
    }

    @Provide
    Arbitrary<List<Typed>> cells() {
        return Arbitraries.of(ValueKind.class)
                .flatMap(kind -> Combinators.combine(
                                Arbitraries.<Object>oneOf(
                                                values(kind), values(kind), Arbitraries.just(SpecialValue.NAN))
                                        .injectNull(0.2),
                                Arbitraries.of(true, true, true, false))
                        .as((value, present) -> new Typed(kind, value, present)))
                .list()
                .ofMaxSize(40);
    }

    private static Arbitrary<?> values(ValueKind kind) {
        Arbitrary<Instant> instants = Combinators.combine(
                        Arbitraries.longs().between(-300_000_000_000L, 9_300_000_000_000L),
                        Arbitraries.integers().between(0, 999_999_999))
                .as((seconds, nanos) -> Instant.ofEpochSecond(seconds, nanos));
        return switch (kind) {
            case BOOLEAN -> Arbitraries.of(true, false);
            case INT16 -> Arbitraries.shorts().map(Short::intValue);
            case INT32 -> Arbitraries.integers();
            case INT64 -> Arbitraries.longs();
            case FLOAT32 -> Arbitraries.integers().map(Float::intBitsToFloat);
            case FLOAT64 -> Arbitraries.longs().map(Double::longBitsToDouble);
            case DECIMAL ->
                Combinators.combine(
                                Arbitraries.bigIntegers()
                                        .between(BigInteger.TEN.pow(30).negate(), BigInteger.TEN.pow(30)),
                                Arbitraries.integers().between(-1000, 1000))
                        .as((unscaled, scale) -> new BigDecimal(unscaled, scale));
            case TEXT, OTHER -> Arbitraries.strings().ofMaxLength(200);
            case BYTES -> Arbitraries.bytes().array(byte[].class);
            case UUID ->
                Combinators.combine(Arbitraries.longs(), Arbitraries.longs()).as(UUID::new);
            case DATE -> instants.map(time -> LocalDate.ofInstant(time, ZoneOffset.UTC));
            case TIME -> instants.map(time -> LocalTime.ofInstant(time, ZoneOffset.UTC));
            case TIMESTAMP -> instants.map(time -> LocalDateTime.ofInstant(time, ZoneOffset.UTC));
            case INSTANT -> instants;
        };
    }

    @Test
    void nullAndNotPresentAndSpecialNeverPassForAValue() {
        Row row = new RowBuilder(ORDERS)
                .addNull()
                .addAbsent()
                .addSpecial(SpecialValue.NAN)
                .build();

        assertThat(row.toMap()).containsOnlyKeys("id", "total").containsEntry("id", null);
        assertThatThrownBy(() -> row.cell("id").asLong()).hasMessageContaining("id of public.orders is NULL");
        assertThatThrownBy(() -> row.value("note")).hasMessageContaining("is not present");
        assertThatThrownBy(() -> row.cell("total").asDecimal()).hasMessageContaining("special value");
    }

    @Test
    void aValueThatDoesNotFitIsRefusedWithoutBeingShown() {
        assertThatThrownBy(() -> Row.of(ORDERS, 5_000_000_000L, "", null))
                .hasMessage("The value given for column id of public.orders does not fit INT32");
        assertThatThrownBy(() -> Row.of(ORDERS, 1)).hasMessageContaining("needs exactly 3 cells");
    }

    @Test
    void keysOfOneRowAreEqualAcrossChanges() {
        Position position = Position.of(new LogId(1), 1, 1, 0);
        Change moved = new Change(
                position,
                Instant.EPOCH,
                Operation.UPDATE,
                Row.of(ORDERS, 1, "secret", null),
                Row.of(ORDERS, 2, "b", null),
                false);
        Change deleted = new Change(
                position, Instant.EPOCH, Operation.DELETE, Row.of(ORDERS, 2, "c", null), Row.empty(ORDERS), false);

        assertThat(Set.of(moved.key())).contains(deleted.key()).doesNotContain(moved.oldKey());
        assertThat(moved.oldKey()).hasToString("{id=1}");
        assertThat(moved.toString()).doesNotContain("secret");
    }
}
