package io.wakeline.cdc.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.ConfigurationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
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
                .contains("1: the file needs 'tables'", "3: 'directory' stands twice in the file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"*hunter2", "hunter2: x", "@hunter2", "!hunter2!x y"})
    void malformedYamlIsReportedWithoutBeingQuoted(String password) {
        assertThat(mistakes(CLEAN.replace("hunter2", password)))
                .singleElement()
                .asString()
                .startsWith("5: this is not valid YAML");
    }
}
