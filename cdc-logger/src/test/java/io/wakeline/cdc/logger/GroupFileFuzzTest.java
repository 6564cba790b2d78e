package io.wakeline.cdc.logger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.testing.Fuzzer;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GroupFileFuzzTest {
    @Test
    @Tag("slow")
    void anyFileIsReadOrRefusedWithItsLine(@TempDir Path folder) throws Exception {
        Fuzzer.run(
                Target.class,
                folder,
                100_000,
                Fuzzer.texts(
                        "GROUP=orders\nREG=order*\nSCHEMA=sales;\nREG=\"Order \"\"x\"\"\"\n",
                        "\uFEFF/* one\r\ntwo */ group = (a, \"log/a/x\") # three\rreg='b'\n/* open\nGROUP=(b)"),
                "GROUP=",
                "REG=",
                "SCHEMA=",
                "/*",
                "*/",
                "../",
                "\u00A0",
                "é");
    }

    /** To look for the line's end at each comment took hours. */
    @Test
    @Tag("slow")
    void aLineOfAMillionCommentsIsRead() {
        assertThat(GroupDefinitions.parse("/**/".repeat(1_000_000) + "GROUP=a #€", "f")
                        .groups())
                .hasSize(1);
    }

    @Test
    void aFileOfAnotherKindDoesNotGetAMessageForEachOfItsLines() {
        assertThatThrownBy(() -> GroupDefinitions.parse("x\n".repeat(10_000), "f"))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContainingAll("f:1:", "f:100:", "not read any further")
                .hasMessageNotContaining("f:101:");
    }

    public static final class Target {
        private Target() {}

        public static void fuzzerTestOneInput(byte[] input) {
            try {
                GroupDefinitions.parse(new String(input, UTF_8), "groups.txt");
            } catch (ConfigurationException refusal) {
                assertThat(refusal).hasMessageContaining("groups.txt");
            }
        }
    }
}
