package io.wakeline.cdc.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testkit.TestSource;
import io.wakeline.cdc.testkit.TestTransaction;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CopybookTest {
    private static final TableSchema ITEMS = TableSchema.builder("shop.items")
            .column("id", ValueKind.INT64)
            .column("name", ValueKind.TEXT)
            .column("price", ColumnType.decimal(7, 2))
            .column("sold at", ValueKind.INSTANT)
            .key("id")
            .build();

    /** Applies the records to an indexed file, and lists that. It knows their layout only from the copybook. */
    private static final String APPLY = """
            IDENTIFICATION DIVISION. PROGRAM-ID. APPLYCDC.
            ENVIRONMENT DIVISION. CONFIGURATION SECTION.
            SPECIAL-NAMES. ALPHABET HOST IS EBCDIC
                ALPHABET HERE IS ASCII.
            INPUT-OUTPUT SECTION. FILE-CONTROL.
                SELECT CHANGES ASSIGN "changes" ORGANIZATION SEQUENTIAL.
                SELECT ITEMS ASSIGN "items" ORGANIZATION INDEXED
                    ACCESS DYNAMIC RECORD KEY ITEM-ID.
            DATA DIVISION. FILE SECTION.
            FD CHANGES. COPY "layout.cpy".
            FD ITEMS. 01 ITEM.
                05 ITEM-ID PIC 9(19).
                05 ITEM-LEN PIC 99.
                05 ITEM-NAME PIC X(12).
                05 ITEM-PRICE PIC X(9).
                05 ITEM-SOLD PIC X(26).
            WORKING-STORAGE SECTION. 01 PRICE PIC -(5)9.99.
            PROCEDURE DIVISION.
                OPEN OUTPUT ITEMS CLOSE ITEMS
                OPEN INPUT CHANGES I-O ITEMS
                PERFORM FOREVER
                    READ CHANGES AT END EXIT PERFORM END-READ
                    PERFORM APPLY-ONE
                END-PERFORM
                CLOSE ITEMS OPEN INPUT ITEMS
                PERFORM FOREVER
                    READ ITEMS NEXT AT END EXIT PERFORM END-READ
                    DISPLAY ITEM-ID "|" ITEM-NAME (1:ITEM-LEN) "|"
                        FUNCTION TRIM (ITEM-PRICE) "|" ITEM-SOLD
                END-PERFORM
                CLOSE CHANGES ITEMS STOP RUN.
            APPLY-ONE.
                INSPECT WL-OPERATION CONVERTING HOST TO HERE
                INSPECT NEW-NAME-IND CONVERTING HOST TO HERE
                INSPECT NEW-NAME CONVERTING HOST TO HERE
                INSPECT NEW-PRICE-IND CONVERTING HOST TO HERE
                INSPECT NEW-SOLD-AT CONVERTING HOST TO HERE
                IF WL-OPERATION = "U" OR "D"
                    MOVE OLD-ID TO ITEM-ID READ ITEMS DELETE ITEMS
                END-IF
                IF WL-OPERATION = "I" OR "U" OR "L"
                    MOVE NEW-ID TO ITEM-ID
                    IF NEW-NAME-IND = "V"
                        MOVE NEW-NAME TO ITEM-NAME
                        MOVE NEW-NAME-LEN TO ITEM-LEN
                    END-IF
                    MOVE NEW-PRICE TO PRICE MOVE PRICE TO ITEM-PRICE
                    IF NEW-PRICE-IND = "N"
                        MOVE "NULL" TO ITEM-PRICE
                    END-IF
                    MOVE NEW-SOLD-AT TO ITEM-SOLD
                    WRITE ITEM
                END-IF.
            """.indent(7);

    private static final Instant NOON = Instant.parse("2026-01-05T12:00:00.000001Z");

    @TempDir
    Path folder;

    private final TestSource source = new TestSource();

    private void deliver(String codePage, ExtractionMap map) {
        try (Pipeline pipeline = Pipeline.builder(folder.resolve("data"))
                .source(source)
                .register("shop.*")
                .publish(
                        "host",
                        FileSinks.copybook(folder.resolve("out"), Charset.forName(codePage))
                                .build(),
                        host -> host.map(map))
                .start()) {
            pipeline.awaitCaughtUp(Duration.ofMinutes(1));
        }
    }

    private List<Path> files(String extension) throws IOException {
        return DurableFiles.list(folder.resolve("out/shop.items")).stream()
                .filter(file -> file.toString().endsWith(extension))
                .toList();
    }

    private String shell(String script) {
        return Programs.start(folder, List.of("sh", "-ec", script)).succeed().out();
    }

    @Test
    void aCobolProgramAppliesTheFilesToAnIndexedFile() throws IOException {
        Programs.require("gnucobol3", "cobc --version");
        ExtractionMap map = ExtractionMap.of("shop.items").length("name", 12);
        source.createTable(ITEMS);
        source.insert("shop.items", 1L, "Tea ", new BigDecimal("2.50"), NOON);
        source.insert("shop.items", 2L, "gone", BigDecimal.ONE, NOON);
        deliver("IBM037", map);
        source.begin()
                .update("shop.items", 1L, TestTransaction.UNSENT, new BigDecimal("-99999.99"), NOON)
                .delete("shop.items", 2L)
                .insert("shop.items", Long.MAX_VALUE, "twelve chars", null, Instant.EPOCH)
                .commit();
        deliver("IBM037", map);

        assertThat(files(".cpy"))
                .hasSize(2)
                .extracting(file -> Path.of(file.toString().replace(".cpy", ".ebc")))
                .isEqualTo(files(".ebc"));
        Files.copy(files(".cpy").get(0), folder.resolve("layout.cpy"));
        Files.writeString(folder.resolve("apply.cob"), APPLY);
        assertThat(shell("cat out/shop.items/*.ebc > changes; cobc -x apply.cob; ./apply")
                        .lines())
                .containsExactly(
                        "0000000000000000001|Tea |-99999.99|2026-01-05-12.00.00.000001",
                        "9223372036854775807|twelve chars|NULL|1970-01-01-00.00.00.000000");
    }

    @Test
    void everyKindAndAnyNameGiveACopybookOfTheRecordsLength() throws IOException {
        Programs.require("gnucobol3", "cobc --version");
        source.createTable(TableSchema.builder("shop.items")
                .column("a", ValueKind.INT16)
                .column("A", ValueKind.INT32)
                .column("a_ind", ValueKind.BOOLEAN)
                .column("größe.\n 01 X", ValueKind.FLOAT64)
                .column("名前", ValueKind.UUID)
                .column("date", ValueKind.DATE)
                .column("a_name_that_is_longer_than_thirty_1", ValueKind.TIME)
                .column("a_name_that_is_longer_than_thirty_2", ValueKind.TIMESTAMP)
                .column("a_name_that_is_longer_than_thirty_3", ColumnType.decimal(31, 11))
                .column("raw", ValueKind.BYTES)
                .key("a")
                .build());
        source.insert(
                "shop.items",
                -32768,
                1,
                true,
                -Double.MIN_NORMAL,
                new UUID(1, 2),
                LocalDate.EPOCH,
                LocalTime.NOON,
                LocalDate.EPOCH.atStartOfDay(),
                new BigDecimal("-1e19"),
                new byte[] {0, -1});
        deliver("IBM1047", ExtractionMap.of("shop.items").length("raw", 4).withCaptureColumns());

        Files.copy(files(".cpy").get(0), folder.resolve("layout.cpy"));
        Files.writeString(folder.resolve("size.cob"), """
                IDENTIFICATION DIVISION. PROGRAM-ID. SIZEOF.
                DATA DIVISION. WORKING-STORAGE SECTION. COPY "layout.cpy".
                PROCEDURE DIVISION. DISPLAY LENGTH OF WL-RECORD. STOP RUN.
                """.indent(7));
        long size = Files.size(files(".ebc").get(0));
        assertThat(Long.parseLong(shell("cobc -x -std=ibm size.cob; ./size").strip()))
                .isEqualTo(size);
        assertThat(Files.readAllLines(folder.resolve("layout.cpy")))
                .allMatch(line -> line.length() <= 72)
                .first()
                .asString()
                .contains("LRECL=" + size + ",");
    }

    @Test
    void whatDoesNotFitStopsByName() throws IOException {
        source.createTable(ITEMS);
        source.insert("shop.items", 1L, "5 €", BigDecimal.ONE, NOON);
        ExtractionMap map = ExtractionMap.of("shop.items");

        assertThatThrownBy(() -> deliver("IBM037", map))
                .hasMessageContainingAll("bound for column name", ".length(\"name\", 100)");
        assertThatThrownBy(() -> deliver("IBM037", map.length("name", 40_000))).hasMessageContaining("32760");
        assertThatThrownBy(() -> deliver("IBM037", map.length("name", 2)))
                .hasMessageContainingAll("Column name of shop.items", "length 3");
        assertThatThrownBy(() -> deliver("IBM037", map.length("name", 3)))
                .hasMessageContainingAll("column name", "IBM037");
        assertThatThrownBy(() -> deliver("UTF-8", map)).hasMessageContaining("not an EBCDIC code page");
        deliver("IBM1140", map.length("name", 3));
        assertThat(Files.readAllBytes(files(".ebc").get(0))).containsSequence(0xe5, 0x00, 0x00, 0x3c, 0xf5, 0x40, 0x9f);

        source.insert("shop.items", 2L, "x", SpecialValue.NAN, NOON);
        assertThatThrownBy(() -> deliver("IBM1140", map.length("name", 3)))
                .hasMessageContainingAll("column price", "S9(5)V9(2) COMP-3");
        deliver("IBM1140", map.length("name", 3).length("price", 9));
    }
}
