package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What no MariaDB writes, from bytes that were made by MySQL's description of its formats. */
class MySqlFormatsTest {
    private static final String SERVER = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

    @Test
    void aDocumentIsReadByItsOffsetsAndTakesDiffs() {
        // {"a": [1, true], "b": "x"}, with three unused bytes before the text.
        Wire document =
                wire("00 0200 2300 1200 0100 1300 0100 021400 0c2100 61 62 0200 0a00 050100 040100 ffffff 0178");
        BinaryJson.Node root = BinaryJson.read(document);
        assertThat(BinaryJson.print(root)).isEqualTo("{\"a\": [1, true], \"b\": \"x\"}");

        Wire diffs = wire("00" + path("$.a[last]") + "09 0b000000000000f03f" + "01" + path("$.a[0]") + "02 0400" + "02"
                + path("$.b") + "01" + path("$.\"c\\\"\"") + "09 0affffffffffffffff");
        assertThat(BinaryJson.print(JsonDiffs.apply(root, diffs)))
                .isEqualTo("{\"a\": [null, 1, 1.0], \"c\\\"\": 18446744073709551615}");
    }

    @ParameterizedTest
    @CsvSource({
        "1e15, 1e15",
        "123456789012345, 123456789012345",
        "0.1, 0.1",
        "-1.5e-20, -1.5e-20",
        "1.2345e100, 1.2345e100"
    })
    void aNumberHasItsShortestDigits(double value, String text) {
        assertThat(BinaryJson.number(value)).isEqualTo(text);
    }

    @Test
    void setsOfGtidsJoinTheirIntervalsAndKeepTags() {
        Gtids set = IntervalGtids.parse(SERVER + ":1-3:5:admin:7").with(new Gtid(SERVER, -1, 4));

        assertThat(set).hasToString(SERVER + ":1-5," + SERVER + ":admin:7-7");
        assertThat(IntervalGtids.read(new Wire(((IntervalGtids) set).encode()))).isEqualTo(set);
        assertThat(set.containsAll(IntervalGtids.parse(SERVER + ":2-4"))).isTrue();
        assertThat(set.containsAll(IntervalGtids.parse(SERVER + ":7"))).isFalse();
    }

    private static String path(String text) {
        return "%02x".formatted(text.length()) + HexFormat.of().formatHex(text.getBytes(UTF_8));
    }

    private static Wire wire(String hex) {
        return new Wire(HexFormat.of().parseHex(hex.replace(" ", "")));
    }
}
