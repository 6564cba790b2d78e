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
        // The numbers depend on how many transactions the first load took.
        assertThat(run(Demo.class).replaceAll("\\(transaction \\d+\\)", "(transaction N)"))
                .isEqualTo("""
                A shop in an embedded PostgreSQL has two customers and one order.

                1. A continuous extraction gets each transaction as it commits.
                   The rows that were already there
                     load   public.customers {id=1, name=Corner Cafe, card=4111}
                     load   public.customers {id=2, name=Book Nook, card=NULL}
                     load   public.orders    {id=100, customer=1, status=shipped, total=12.50}
                   A new customer orders (transaction N)
                     insert public.customers {id=3, name=Bike Shed, card=NULL}
                     insert public.orders    {id=101, customer=3, status=new, total=99.90}
                   A mistaken delete is rolled back and never shows; the order is paid (transaction N)
                     update public.orders    {id=101, customer=3, status=paid, total=99.90}
                   An old order is removed (transaction N)
                     delete public.orders    {id=100, customer=1, status=shipped, total=12.50}

                2. A batch replays the orders from the log, through a map with a before image.
                     load   {id=100, status=shipped, DTL__BI_status=NULL}
                     insert {id=101, status=new, DTL__BI_status=NULL}
                     update {id=101, status=paid, DTL__BI_status=new}
                     delete {id=100, status=shipped, DTL__BI_status=NULL}

                3. The Avro files hold each change once, as Avro's own reader confirms.
                     public.customers INSERT_EVENT 1, INSERT_EVENT 2, INSERT_EVENT 3
                     public.orders    INSERT_EVENT 100, INSERT_EVENT 101, UPDATE_EVENT 101, DELETE_EVENT 100

                4. A second database has been kept equal, and follows a new column too.
                     shop     [(101,3,paid,99.90,EUR)]
                     replica  [(101,3,paid,99.90,EUR)]
                """);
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

            db.run("delete from orders");
            run(QuickStart.class, db.url());
            db.run(run(Undoing.class, db.url()));
            assertThat(db.values("select total from orders")).contains("12.50");
        }
    }

    @Test
    void everyJavaSnippetOfTheManualIsPartOfAnExample() throws IOException {
        StringBuilder examples = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of(""))) {
            for (Path file : files.filter(each -> each.toString().endsWith(".java")
                            && !each.startsWith("target")
                            && !each.startsWith("src/test/resources"))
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
