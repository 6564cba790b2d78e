package io.wakeline.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
    @ParameterizedTest
    @CsvSource({
        "public.orders, public, orders, true",
        "PUBLIC.Orders, public, orders, true",
        "public.ord*, public, orders, true",
        "*.*_log, a, audit_log, true",
        "*.*_log, a, audit_logs, false",
        "public.*a*b, public, aabab, true",
        "public.\"Orders\", public, orders, false",
        "public.\"ord*\", public, orders, false",
        "\"Sales.EU\".\"a\"\"b\", Sales.EU, a\"b, true"
    })
    void patternsIgnoreCaseUnlessQuoted(String pattern, String schema, String table, boolean matches) {
        assertThat(TablePattern.parse(pattern).matches(new TableName(schema, table)))
                .isEqualTo(matches);
    }

    @Property(seed = "2")
    void everyTableNameParsesBackFromItsText(@ForAll String schema, @ForAll String name) {
        TableName table = new TableName(schema, name);
        assertThat(TableName.parse(table.toString())).isEqualTo(table);
    }

    @Test
    void aNameWithoutItsSchemaSaysWhatToWrite() {
        assertThatThrownBy(() -> TablePattern.parse("orders")).hasMessageContaining("Write schema.table");
    }

    @Property(seed = "3")
    void tokensParseBackAndSortLikeTheirPositions(
            @ForAll int epoch, @ForAll long log, @ForAll int first, @ForAll int second) {
        Position one = Position.of(new LogId(log), epoch, first >>> 20, first & 0xfffff);
        Position other = Position.of(new LogId(log), epoch, second >>> 20, second & 0xfffff)
                .firstHalf();

        assertThat(Position.parse(other.toString())).isEqualTo(other);
        assertThat(Integer.signum(one.toString().compareTo(other.toString()))).isEqualTo(one.compareTo(other));
    }
}
