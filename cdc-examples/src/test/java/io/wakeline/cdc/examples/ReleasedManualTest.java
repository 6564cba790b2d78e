package io.wakeline.cdc.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testing.Released;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The programs under {@code released} follow the manual of 0.1.0 (commit 8f02b42), and those under {@code released-0.2.0}
 * that of commit e051616. They are never edited.
 */
@Tag("slow")
class ReleasedManualTest {
    @TempDir
    Path folder;

    private String run(String... call) {
        List<String> command = new ArrayList<>(
                List.of(Programs.JAVA, "-cp", System.getProperty("java.class.path") + File.pathSeparator + folder));
        command.addAll(List.of(call));
        return Programs.start(folder, command).succeed().out();
    }

    @Test
    void theProgramsOfTheFirstReleaseCompileAndRun() throws IOException {
        Released.compile("released", folder);

        try (TestServer server = new TestServer(Map.of())) {
            TestDatabase db = server.newDatabase();
            db.run("create role cdc login superuser", Shop.SCHEMA);
            assertThat(run("QuickStart", db.url()))
                    .contains("load {id=100}", "public.orders {id=100, customer=1, status=shipped, total=12.50}");
            assertThat(folder.resolve("out/public.orders")).isDirectoryContaining("glob:**.avro");
            assertThat(run("Extracting")).contains(": {id=100", "\n12.50");
            assertThat(run("Names", db.url(), server.newDatabase().url()))
                    .contains("equal true", "sound true", "journal 2", "dropped true");
        }
    }

    @Test
    void theProgramsOfTheSecondReleaseCompileAndRun() throws IOException {
        Released.compile("released-0.2.0", folder);

        try (TestServer server = new TestServer(Map.of())) {
            TestDatabase db = server.newDatabase();
            db.run("create role cdc login superuser", Shop.SCHEMA);
            assertThat(run("QuickStart", db.url()))
                    .contains("load {id=100}", "public.orders {id=100, customer=1, status=shipped, total=12.50}");
            assertThat(run("Extracting")).contains(": {id=100", "\n12.50");
            assertThat(run("Recipes", db.url()))
                    .contains("booked Order[id=100, status=SHIPPED, total=12.50]", "card=*1", "Z SHIPPED")
                    .doesNotContain("Corner Cafe");

            db.run("""
                    create table products (id int primary key, name text, unit_price numeric(8,2), tags text[]);
                    insert into products values (1, 'pen', 1.5, '{office}');
                    create table articles (id int primary key, title text, body text);
                    insert into articles values (2, 'News', 'None');
                    create table accounts (id int primary key);
                    create table actors (commit text, actor text);
                    create table changes (commit text, change jsonb)""");
            assertThat(run("Services", db.url()).lines())
                    .containsExactly(
                            "cached {1=Product[id=1, name=pen, unitPrice=1.50, tags=[office]]}",
                            "indexed 2 News None",
                            "shipping 100");
            assertThat(db.values("select actor from changes join actors using (commit)"))
                    .containsExactly("ann");
        }
    }
}
