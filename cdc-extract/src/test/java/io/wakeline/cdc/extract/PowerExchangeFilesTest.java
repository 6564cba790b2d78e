package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PowerExchangeFilesTest extends LogFixture {
    private static final String FILE = "cdcPublisherPowerExchange.cfg";
    private static final String EXCLUDE = "Extract.captureConsumerExcludeNameList=";

    private final List<String> published = new ArrayList<>();
    private Path config;

    @BeforeEach
    void logTwoTables() throws IOException {
        source.insert(ORDERS, 1);
        source.insert(NOTES, 2);
        catchUp();
        config = Files.createDirectories(log.instanceDirectory("instanceA").resolve("config"));
    }

    private void publish() {
        Publisher.builder(log)
                .sink(change -> published.add(change.table().name()))
                .runBatch();
    }

    private void assertRefused(String... messageParts) {
        assertThatThrownBy(this::publish)
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContainingAll(messageParts);
        assertThat(published).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Extract.captureConsumerExcludeList",
                "captureConsumerExcludeNameList",
                "Extract.pwxCaptureConsumerExcludeNameList",
                "exclude"
            })
    void aMisspeltKeyIsRefused(String key) throws IOException {
        Files.writeString(config.resolve(FILE), key + "=public.notes\n");
        assertRefused(FILE, "unknown property " + key);
    }

    @Test
    void aListOnTwoLinesWithNoBackslashIsRefused() throws IOException {
        Files.writeString(config.resolve(FILE), EXCLUDE + "public.other,\n  public.notes\n");
        assertRefused("unknown property public.notes", "end the line with \\");
    }

    @Test
    void aListThatIsSetTwiceIsRefused() throws IOException {
        Files.writeString(config.resolve(FILE), EXCLUDE + "public.notes\n" + EXCLUDE + "public.other\n");
        assertRefused("twice");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "public.other;public.notes",
                "public.other public.notes",
                "public.notes # private",
                "\"public.notes\"",
                "\"public.other,public.notes\"",
                "'public.notes'",
                "\u201cpublic.notes\u201d",
                "[public.notes]"
            })
    void anEntryThatIsNotOneNameIsRefused(String list) throws IOException {
        Files.writeString(config.resolve(FILE), EXCLUDE + list);
        assertRefused("Entry 1 of Extract.captureConsumerExcludeNameList", "commas");
    }

    @ParameterizedTest
    @ValueSource(strings = {"public.\"notes\"", "public.\"a b\", \\\r\n  public.notes,", "\u00a0public.notes\u00a0\t"})
    void quotedPartsContinuedLinesAndPaddingAreRead(String list) throws IOException {
        Files.writeString(config.resolve(FILE), "# A comment\n" + EXCLUDE + list);
        Files.writeString(config.resolve(FILE + ".bak"), EXCLUDE + "public.orders");
        publish();
        assertThat(published).containsExactly("orders");
    }

    @Test
    void anotherEncodingIsRefused() throws IOException {
        Files.writeString(config.resolve(FILE), EXCLUDE + "public.notes", UTF_16);
        assertRefused("not in UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cdcPowerExchange.cfg", "cdcPublisherKafka.cfg", FILE + ".txt"})
    void aListInAnotherFileIsRefused(String name) throws IOException {
        Files.writeString(config.resolve(name), "\ufeff" + EXCLUDE + "public.notes");
        assertRefused(name + " has an include or exclude list");
    }

    @Test
    void inDirectModeAListInTheFolderOfALogsInstanceIsRefused() throws IOException {
        Files.writeString(config.resolve(FILE), EXCLUDE + "public.notes");
        DirectSource direct = DirectSource.of(directory.resolve("data"), source, "public.*");

        assertThatThrownBy(() -> Publisher.builder(direct).sink(change -> {}).runBatch())
                .hasMessageContainingAll(
                        "not read in direct mode",
                        direct.instanceDirectory("instanceA").toString());
    }

    /** Publishes a log, in a process whose warnings the test can see. */
    public static void main(String[] arguments) {
        Publisher.builder(ChangeLog.open(Path.of(arguments[0])))
                .sink(change -> System.out.println(change.table()))
                .runBatch();
    }

    @Test
    void thePublishersOtherPropertiesAreNamedInWarningsWithoutTheirValues(@TempDir Path scratch) throws IOException {
        Files.writeString(config.resolve(FILE), "Extract.pwxNodePwd=hunter2\n" + EXCLUDE + "public.notes");
        Files.writeString(config.resolve("cdcPublisherKafka.cfg"), "Connector.kafkaTopic=hunter2\n#" + EXCLUDE);

        Programs.Run run = Programs.start(
                        scratch,
                        List.of(
                                Programs.JAVA,
                                "-cp",
                                System.getProperty("java.class.path"),
                                PowerExchangeFilesTest.class.getName(),
                                directory.resolve("data").toString()))
                .succeed();

        assertThat(run.out().lines()).containsExactly("public.orders");
        assertThat(run.error())
                .contains("Extract.pwxNodePwd", "cdcPublisherKafka.cfg is not read", "Connector.kafkaTopic")
                .doesNotContain("hunter2");
    }
}
