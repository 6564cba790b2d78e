package io.wakeline.cdc.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesTest {
    @TempDir
    Path folder;

    private String run(Class<?> program, String... arguments) {
        List<String> command = new ArrayList<>(
                List.of(Programs.JAVA, "-cp", System.getProperty("java.class.path"), program.getName()));
        command.addAll(List.of(arguments));
        return Programs.start(folder, command).succeed().out();
    }

    /** The shop, set up with exactly the statements that the manual gives. */
    private static TestDatabase shop() throws IOException {
        TestDatabase db = TestServer.shared().newDatabase();
        db.run("create role shop_owner; grant all on schema public to shop_owner; set role shop_owner; " + Shop.SCHEMA);
        db.run(Manual.blocks("sql", "docs/getting-started.md")
                .get(1)
                .replace("DATABASE shop", "DATABASE " + db.name()));
        return db;
    }

    @Test
    void theDemoTellsItsStory() {
        assertThat(run(Demo.class))
                .contains(
                        "replica  [(101,3,paid,99.90,EUR)]",
                        "{id=101, status=paid, DTL__BI_status=new}",
                        "INSERT_EVENT 100, INSERT_EVENT 101, UPDATE_EVENT 101, DELETE_EVENT 100");
    }

    @Test
    void theManualsProgramsRunForARoleWithOnlyTheDocumentedPrivileges() throws IOException {
        try (TestDatabase db = shop()) {
            assertThat(run(QuickStart.class, db.url()))
                    .contains("load {id=100}", "public.orders {id=100, customer=1, status=shipped, total=12.50}");
            assertThat(folder.resolve("out/public.orders")).isDirectoryContaining("glob:**.avro");
            assertThat(run(Extracting.class)).contains(": {id=100", "\n12.50");
            assertThat(run(Extracting.class)).isEqualTo("12.50\n");
            assertThat(run(Recipes.class, db.url()))
                    .contains("booked Order[id=100, status=SHIPPED, total=12.50]", "card=*1", "Z SHIPPED")
                    .doesNotContain("Corner Cafe");
        }
    }

    @Test
    void everyJavaSnippetOfTheManualIsPartOfAnExample() throws IOException {
        StringBuilder examples = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of(""))) {
            for (Path file : files.filter(each -> each.toString().endsWith(".java") && !each.startsWith("target"))
                    .toList()) {
                examples.append(essence(Files.readString(file)));
            }
        }
        List<String> snippets = Manual.blocks("java", Manual.pages());

        assertThat(snippets)
                .isNotEmpty()
                .allSatisfy(snippet -> assertThat(examples.indexOf(essence(snippet)))
                        .as(snippet)
                        .isNotNegative());
    }

    private static String essence(String code) {
        return code.replaceAll("(?s)/\\*\\*.*?\\*/|\\s+", "");
    }
}
