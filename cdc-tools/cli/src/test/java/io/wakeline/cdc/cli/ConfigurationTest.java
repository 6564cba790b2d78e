package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigurationTest {
    private static final String CLEAN = """
            directory: data
            source:
              type: postgres
              url: jdbc:postgresql://${HOST}/shop
              password: hunter2
            tables:
              - public.*
              - {table: north.employee, name: emp, columns: [id, name]}
            instances:
              lake:
                exclude: ["*.audit_*"]
                sink: {type: file, format: avro, directory: out}
            """;

    @TempDir
    Path folder;

    private Configuration read(String text) throws IOException {
        return Configuration.read(Files.writeString(folder.resolve("cdc.yaml"), text), Map.of("HOST", "db1"));
    }

    private List<String> mistakes(String text) {
        ConfigurationException refusal = (ConfigurationException) catchThrowable(() -> read(text));
        assertThat(refusal).hasMessageNotContaining("hunter2");
        return refusal.problems().stream()
                .map(problem -> problem.replace(folder.resolve("cdc.yaml") + ":", ""))
                .toList();
    }

    @Test
    void aFileAsPeopleSaveItReadsLikeTheCleanOne() throws IOException {
        for (String text : List.of(
                CLEAN,
                "\ufeff" + CLEAN.replace("\n", "  \r\n\r\n"),
                CLEAN.replace("directory", "Directory").replace("type: postgres", "TYPE: Postgres"))) {
            Configuration configuration = read(text);

            assertThat(configuration.directory()).isEqualTo(folder.resolve("data"));
            assertThat(configuration.source()).hasToString("jdbc:postgresql://db1/shop");
            assertThat(configuration.instances()).map(InstanceConfig::name).containsExactly("lake");
        }
    }

    @Test
    void reportsEveryMistakeWithItsLine() {
        assertThat(mistakes(CLEAN.replace("${HOST}", "${NOPE}")
                        .replace("password", "pasword")
                        .replace("public.*", "orders")
                        .replace("[id, name]", "[]")
                        .replace("directory: out", "directory: [out], rollInterval: 10")))
                .map(mistake -> mistake.replaceFirst("\\. .*", ""))
                .containsExactly(
                        "4: the environment variable NOPE is not set",
                        "5: 'pasword' is not a key of 'source'",
                        "7: 'orders' does not name a table",
                        "8: 'columns' is an empty list",
                        "12: 'directory' must be text, not a list or a block",
                        "12: 'rollInterval' must be a time such as 250ms, 10s, 5m, 2h or 7d");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "where: {}|'where' has no condition", "where: {id: []}|has no value",
                        "where: {id: }|a key of 'where' has no value",
                "where: {id: {form: 1}}|'form' is not a key", "where: {id: [[1]]}|must have only values",
                        "where: {id: {from: 1, isNull: true}}|both a range and isNull",
                "into: 'a.*'|one table is needed", "tag: {tenant: $shema}|neither $schema nor $table",
                        "history: []|is an empty list"
            })
    void aMistakeInAMapIsReportedWithItsLine(String keys, String problem) {
        assertThat(mistakes(CLEAN + "    maps:\n      - {table: public.orders, " + keys + "}\n"))
                .anySatisfy(mistake -> assertThat(mistake).startsWith("14: ").contains(problem));
    }

    @Test
    void aConditionMayAskForNullAndKnowsItsLine() throws IOException {
        TableSchema orders = TableSchema.builder("public.orders")
                .column("note", ValueKind.TEXT)
                .column("n", ValueKind.INT32)
                .build();
        String maps = CLEAN
                + "    maps:\n      - table: public.orders\n        where:\n          note: [null, 'null']\n          n: %s\n";
        TableMapping mapping =
                read(maps.formatted("{from: 5}")).instance("lake").maps().get(0).bind(orders, orders);
        assertThat(Stream.of(
                                Row.of(orders, null, 5),
                                Row.of(orders, "null", 6),
                                Row.of(orders, "", 5),
                                Row.of(orders, null, 4))
                        .map(mapping::selects))
                .containsExactly(true, true, false, false);
        assertThat(read(maps.formatted("five")).instance("lake").maps().get(0).problems(List.of(orders)))
                .singleElement()
                .asString()
                .contains("cdc.yaml:17: ");
    }

    @Test
    void anEmptyColumnListNeverMeansAllColumns() {
        assertThat(mistakes(CLEAN.replace("[id, name]", "")))
                .singleElement()
                .asString()
                .startsWith("8: 'columns' is an empty list");
    }

    @Test
    void namesWhatIsMissingOrUnknown() {
        assertThat(mistakes("source: {type: oracel, url: x}\ndirectory: a\ndirectory: b"))
                .hasSize(3)
                .anyMatch(mistake -> mistake.matches("1: 'type' must be one of .*postgres.*"))
                .contains("1: the file needs 'tables'", "3: 'directory' appears twice in the file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"*hunter2", "hunter2: x", "@hunter2", "!hunter2!x y"})
    void malformedYamlIsReportedWithoutBeingQuoted(String password) {
        assertThat(mistakes(CLEAN.replace("hunter2", password)))
                .singleElement()
                .asString()
                .startsWith("5: this is not valid YAML");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "password:hunter2",
                "password hunter2",
                "password: a,hunter2",
                "password=hunter2: x",
                "properties: {password:hunter2}",
                "password: \"\\hunter2\"",
                "password: &hunter2 ",
                "password: !hunter2 ",
                "password: &[hunter2"
            })
    void aPasswordThatLacksItsQuotesOrItsSpaceIsNotShown(String setting) {
        assertThat(mistakes("directory: d\ntables: [a.b]\nsource: {type: db2, url: 'jdbc:db2://h/d', " + setting + "}"))
                .isNotEmpty()
                .allMatch(mistake -> mistake.startsWith("3: "));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "file:"})
    void aSqliteFileLiesBesideTheConfiguration(String scheme) throws IOException {
        ChangeSink sink =
                read("directory: d\ntables: [a.b]\nsource: {type: postgres, url: 'jdbc:postgresql://h/d'}\ninstances: {lite: {sink: {type: jdbc, url: 'jdbc:sqlite:"
                                + scheme + "r.db?busy_timeout=1'}}}")
                        .instances()
                        .get(0)
                        .sink();
        sink.open(new SinkContext(new LogId(1), "lite", folder));
        sink.close();

        assertThat(folder.resolve("r.db")).exists();
    }

    @Test
    void aFilePastItsLimitsIsRefusedAndOneOfTenThousandTablesIsNot() throws IOException {
        assertThat(mistakes("x: " + "[".repeat(20_000)))
                .singleElement()
                .asString()
                .contains("more than 32 levels");
        assertThat(mistakes("x: [" + "1,".repeat(300_000) + "1]"))
                .singleElement()
                .asString()
                .contains("more than 200000 keys and values");
        assertThat(mistakes("# " + "x".repeat(3 << 20)))
                .singleElement()
                .asString()
                .contains("larger than 2 MB");

        String tables = IntStream.range(0, 10_000)
                .mapToObj(table ->
                        "  - {table: public.table_" + table + ", columns: [id, name, created_at, updated_at]}\n")
                .collect(Collectors.joining());
        assertThat(read(CLEAN.replace("tables:\n", "tables:\n" + tables))
                        .requireCapture()
                        .logger()
                        .registrations())
                .hasSize(10_002);
    }

    @Test
    void aUrlIsNoFolder() {
        assertThat(mistakes(CLEAN.replace("directory: out", "directory: 's3://bucket/out'")))
                .singleElement()
                .asString()
                .startsWith("12: A path that has 's3:' in it");
    }
}
