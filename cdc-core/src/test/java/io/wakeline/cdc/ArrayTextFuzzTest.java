package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.testing.Fuzzer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads mutated text as an array of each kind of element. */
class ArrayTextFuzzTest {
    /** A type, and an array of it. */
    private static final List<List<String>> ARRAYS = List.of(
            List.of("text", "{{a,NULL},{\"" + Fuzzer.VALUE + " \\\"b\\\"\",\"\"}}"),
            List.of("boolean", "{t,f}"),
            List.of("smallint", "[0:1]={-1,2}"),
            List.of("bigint", "{{{-9223372036854775808}}}"),
            List.of("real", "{1.5,NaN,-Infinity}"),
            List.of("double precision", "{1e+300,-0}"),
            List.of("numeric", "{1.50,NaN,-12345678901234567890.123}"),
            List.of("bytea", "{\"\\\\x00ff\"}"),
            List.of("uuid", "{3e11fa47-71ca-11e1-9e33-c80aa9429562}"),
            List.of("date", "{2026-01-05,infinity,\"0044-03-15 BC\",12345-01-01}"),
            List.of("time without time zone", "{10:00:00.123456,24:00:00}"),
            List.of("timestamp without time zone", "{\"2026-01-05 10:00:00.5\"}"),
            List.of("timestamp with time zone", "{\"2026-01-05 10:00:00+00\",-infinity}"),
            List.of("box", "{(1,1),(0,0);(2,2),(1,1)}"));

    private static final List<TableSchema> TABLES =
            ARRAYS.stream().map(array -> tableOf(array.get(0))).toList();

    @Test
    @Tag("slow")
    void anyTextIsReadOrRefused(@TempDir Path folder) throws Exception {
        List<byte[]> seeds = IntStream.range(0, ARRAYS.size())
                .mapToObj(index -> ((char) index + ARRAYS.get(index).get(1)).getBytes(UTF_8))
                .toList();
        Fuzzer.run(Target.class, folder, 300_000, seeds, Fuzzer.VALUE, "NULL", "e999999999", "{{{", "}}}");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "real | {s3cr3t}",
                "bigint | {,1}",
                "bytea | {\"\"}",
                "uuid | {s3cr3t}",
                "date | {2026-13-05}",
                "date | {20260105}",
                "numeric | {1234567890.1e999999999}",
                "timestamp without time zone | {\"999999999-12-31 99:00:00\"}",
                "text | {{{{{{{s3cr3t}}}}}}}"
            })
    void whatPostgresDoesNotPrintIsRefusedWithoutItsValue(String type, String text) {
        assertThatThrownBy(() -> read(Row.of(tableOf(type), text).cell(0)))
                .isInstanceOf(RowMismatchException.class)
                .hasMessage("Column c of a.b holds text that is not an array as PostgreSQL prints it")
                .hasNoCause();
    }

    @Test
    void anArrayMayHaveSixDimensions() {
        assertThat(read(Row.of(tableOf("bigint"), "{{{{{{1,2}}}}}}").cell(0))).containsExactly("1", "2");
    }

    private static TableSchema tableOf(String element) {
        return TableSchema.builder("a.b")
                .column("c", new ColumnType(ValueKind.OTHER, ColumnType.UNLIMITED, 0, element + "[]"))
                .build();
    }

    private static List<String> read(Cell cell) {
        return !cell.hasValue()
                ? List.of()
                : cell.isArray()
                        ? cell.elements().stream()
                                .flatMap(element -> read(element).stream())
                                .toList()
                        : List.of(cell.asText());
    }

    /** The first byte chooses the type. */
    public static final class Target {
        private Target() {}

        public static void fuzzerTestOneInput(byte[] input) {
            try {
                if (input.length > 0) {
                    TableSchema table = TABLES.get(Math.floorMod(input[0], TABLES.size()));
                    read(Row.of(table, new String(input, 1, input.length - 1, UTF_8))
                            .cell(0));
                }
            } catch (WakelineException refusal) {
                Fuzzer.requireNoValue(refusal);
            }
        }
    }
}
