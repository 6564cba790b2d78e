package io.wakeline.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import io.wakeline.cdc.testing.Programs;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RowAsRecordTest {
    enum Status {
        NEW,
        ON_HOLD
    }

    record Size(int widthMm, Instant measured) {}

    private static ColumnType other(String name) {
        return new ColumnType(ValueKind.OTHER, ColumnType.UNLIMITED, 0, name);
    }

    private static Row one(ColumnType type, Object value) {
        return Row.of(TableSchema.builder("shop.t").column("some_value", type).build(), value);
    }

    private static Row one(ValueKind kind, Object value) {
        return one(ColumnType.of(kind), value);
    }

    @Test
    void aRecordIsFilledByNameAndTakesOnlyWhatItNames() {
        record Product(
                long id,
                BigDecimal unitPrice,
                Status status,
                OffsetDateTime createdAt,
                Optional<String> note,
                Size size) {}
        TableSchema products = TableSchema.builder("shop.products")
                .column("unasked", ValueKind.BYTES)
                .column("ID", ValueKind.INT32)
                .column("unit_price", ColumnType.decimal(8, 2))
                .column("status", other("status"))
                .column("created_at", ValueKind.INSTANT)
                .column("note", ValueKind.TEXT)
                .column("size", other("jsonb"))
                .build();
        Row row = Row.of(
                products,
                null,
                7,
                new BigDecimal("2.50"),
                "On hold",
                Instant.EPOCH,
                null,
                "{\"widthMm\": 3, \"more\": 1, \"measured\": \"1970-01-01T00:00:00Z\"}");

        assertThat(row.as(Product.class))
                .isEqualTo(new Product(
                        7,
                        new BigDecimal("2.50"),
                        Status.ON_HOLD,
                        Instant.EPOCH.atOffset(ZoneOffset.UTC),
                        Optional.empty(),
                        new Size(3, Instant.EPOCH)));
    }

    static class Base<T> {
        T stored;

        public void setSomeValue(T value) {
            stored = value;
        }
    }

    static class WithSetter extends Base<Long> {
        transient String own = "kept";

        public void setOwn(String text) {
            own = text;
        }
    }

    static class WithFields {
        private long someValue;
    }

    @Test
    void aBeanIsFilledThroughItsSettersOrElseItsFields() {
        WithSetter bean = one(ValueKind.INT16, 5).as(WithSetter.class);
        assertThat(bean.stored).isEqualTo(5L);
        assertThat(bean.own).isEqualTo("kept");
        assertThat(one(ValueKind.INT16, 5).as(WithFields.class).someValue).isEqualTo(5);
        assertThatThrownBy(() -> one(ValueKind.INT16, 5).as(Runnable.class)).hasMessageContaining("neither a record");
    }

    @Test
    void numbersWidenAndNeverNarrow() {
        assertThat(one(ValueKind.INT32, 5).as(double.class)).isEqualTo(5.0);
        assertThat(one(ValueKind.INT64, Long.MAX_VALUE).as(BigDecimal.class)).isEqualTo(new BigDecimal(Long.MAX_VALUE));
        assertThat(one(ColumnType.decimal(18, 0), BigDecimal.TEN).as(Long.class))
                .isEqualTo(10);
        record Narrow(int someValue) {}
        for (Row row : List.of(
                one(ValueKind.INT64, 1), one(ValueKind.FLOAT64, 1.0), one(ColumnType.decimal(10, 0), BigDecimal.ONE))) {
            assertThatThrownBy(() -> row.as(Narrow.class))
                    .isInstanceOf(RowMismatchException.class)
                    .hasMessageContaining("Column some_value of shop.t does not fit Narrow.someValue (int)");
        }
        assertThatThrownBy(() -> one(ValueKind.DECIMAL, BigDecimal.ONE).as(Double.class))
                .hasMessageContaining("Declare it as BigDecimal");
        assertThatThrownBy(() -> one(ValueKind.INT64, 1).as(Double.class)).hasMessageContaining("Declare it as Long");
    }

    @Test
    void nullAMissingCellAndASpecialValueNeverPassForOneAnother() {
        record Plain(Integer someValue) {}
        record Primitive(int someValue) {}
        record Maybe(Optional<Integer> someValue) {}
        record Careful(Sent<Integer> someValue, Sent<String> addedLater) {}
        Row isNull = one(ValueKind.INT32, null);
        Row unsent = Row.empty(isNull.schema());

        assertThat(isNull.as(Plain.class).someValue()).isNull();
        assertThat(isNull.as(Careful.class)).isEqualTo(new Careful(Sent.of(null), Sent.nothing()));
        assertThat(unsent.as(Careful.class).someValue().orElse(4)).isEqualTo(4);
        assertThatThrownBy(() -> isNull.as(Primitive.class)).hasMessageContaining("it is NULL");
        assertThatThrownBy(() -> unsent.as(Plain.class)).hasMessageContainingAll("Plain.someValue", "did not send");
        assertThatThrownBy(() -> unsent.as(Maybe.class)).hasMessageContaining("did not send");
        assertThatThrownBy(() -> one(ValueKind.DATE, SpecialValue.INFINITY).as(LocalDate.class))
                .hasMessageContaining("special value");
    }

    @Test
    void aSentComponentThatIsOneLetterOffAnUnreadColumnIsRefused() {
        record Swapped(Sent<Integer> someValeu) {}
        record Shorter(Sent<Integer> somValue) {}
        record Longer(Sent<Integer> someValues) {}
        record Replaced(Sent<Integer> sameValue) {}
        Row row = one(ValueKind.INT32, 1);

        for (Class<?> type : List.of(Swapped.class, Shorter.class, Longer.class, Replaced.class)) {
            assertThatThrownBy(() -> row.schema().requireFits(type))
                    .isInstanceOf(RowMismatchException.class)
                    .hasMessageContainingAll(type.getRecordComponents()[0].getName(), "it has some_value", "spelling");
        }
    }

    @Test
    void aSentComponentMayNameAColumnThatIsAddedLaterOrWasDropped() {
        record Numbered(Sent<Integer> someValue2) {}
        record Both(int someValue, Sent<Integer> someValues) {}
        record Dropped(Sent<Integer> someValues) {}
        Row row = one(ValueKind.INT32, 1);
        TableSchema afterDrop = row.schema().toBuilder()
                .formerNames(List.of(new TableSchema.FormerName(9, "some_values")))
                .build();

        assertThat(row.as(Numbered.class)).isEqualTo(new Numbered(Sent.nothing()));
        assertThat(row.as(Both.class)).isEqualTo(new Both(1, Sent.nothing()));
        assertThat(row.as(afterDrop).as(Dropped.class)).isEqualTo(new Dropped(Sent.nothing()));
    }

    /** Reads rows of two equal schemas, in a process whose warnings the test can see. */
    public static void main(String[] arguments) {
        record Article(Sent<Integer> someValue, Sent<String> text) {}
        System.out.println(one(ValueKind.INT32, 1).as(Article.class));
        System.out.println(one(ValueKind.INT32, 2).as(Article.class));
    }

    @Test
    void anyOtherSentComponentWithNoColumnGetsOneWarning(@TempDir Path folder) {
        List<String> command =
                List.of(Programs.JAVA, "-cp", System.getProperty("java.class.path"), RowAsRecordTest.class.getName());

        assertThat(Programs.start(folder, command).succeed().error().lines().filter(line -> line.contains("WARN")))
                .singleElement()
                .asString()
                .contains("Table shop.t has no column for Article.text", "It has: some_value");
    }

    @Test
    void everyMismatchIsNamedAtOnceAndNoValueIsShown() {
        record Typos(int someValeu, String other) {}
        record OfEnum(Status someValue) {}
        record OfJson(Size someValue) {}
        assertThatThrownBy(() -> one(ValueKind.INT32, 1).as(Typos.class))
                .hasMessageContainingAll("no column for Typos.someValeu", "no column for Typos.other", "some_value");
        assertThatThrownBy(() -> one(ValueKind.TEXT, "private").as(OfEnum.class))
                .hasMessageContaining("none of [NEW, ON_HOLD]")
                .hasMessageNotContaining("private");
        for (String json : List.of(
                "{\"widthMm\": \"private\"}",
                "{\"widthMm\": 1.5}",
                "{\"widthMm\": null}",
                "{\"widthMm\": \"\"}",
                "private")) {
            assertThatThrownBy(() -> one(other("json"), json).as(OfJson.class))
                    .hasMessageContainingAll("some_value", "OfJson.someValue", "JSON")
                    .hasMessageNotContaining("private")
                    .hasNoCause();
        }
    }

    @Test
    void twoColumnsThatMatchAlikeAreRefusedUnlessOneIsExact() {
        record Exact(int ab) {}
        record Vague(int aB) {}
        Row row = Row.of(
                TableSchema.builder("shop.t")
                        .column("a_b", ValueKind.INT32)
                        .column("ab", ValueKind.INT32)
                        .build(),
                1,
                2);
        assertThat(row.as(Exact.class).ab()).isEqualTo(2);
        assertThatThrownBy(() -> row.as(Vague.class)).hasMessageContaining("a_b and ab");
    }

    @Test
    void jsonBindsThroughTheUsersMapper() {
        record Width(int widthMm) {}
        record Holder(List<Width> someValue) {}
        ObjectMapper snake = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
        Row row = one(other("jsonb"), "[{\"width_mm\": 3, \"widthMm\": 4}]");

        assertThat(row.as(Holder.class).someValue()).containsExactly(new Width(4));
        assertThatThrownBy(() -> row.as(Holder.class, snake)).hasMessageContaining("does not fit at $[0]");
        assertThat(row.with("some_value", "[{\"width_mm\": 3}]")
                        .as(Holder.class, snake)
                        .someValue())
                .containsExactly(new Width(3));
    }

    @Test
    void jsonMayFillAnOptional() {
        record Label(Optional<String> text, String more) {}
        record Holder(Label someValue) {}
        assertThat(one(other("json"), "{\"more\": \"\"}").as(Holder.class).someValue())
                .isEqualTo(new Label(Optional.empty(), ""));
    }

    @Test
    void anArrayMustHaveTheDimensionsOfItsComponent() {
        record Flat(List<String> someValue) {}
        @SuppressWarnings("ArrayRecordComponent")
        record Grid(long[][] someValue) {}
        assertThat(one(other("integer[]"), "[0:1][1:1]={{1},{2}}")
                        .as(Grid.class)
                        .someValue())
                .isDeepEqualTo(new long[][] {{1}, {2}});
        assertThatThrownBy(() -> one(other("text[]"), "{{a}}").as(Flat.class)).hasMessageContaining("more dimensions");
        assertThatThrownBy(() -> one(other("integer[]"), "{1}").as(Grid.class))
                .hasMessageContaining("fewer dimensions");
        assertThatThrownBy(() -> one(other("integer[]"), "{{NULL}}").as(Grid.class))
                .hasMessageContaining("it is NULL");
    }
}
