package io.wakeline.cdc.spring.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ObjectArrays;
import io.wakeline.cdc.testing.Manual;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's application. */
@Tag("slow")
class BootApplicationIT extends BootFixture {
    @Test
    void oneDependencyOnePropertyAndOneMethodEvictACache() throws IOException {
        buildAndTest("boot.version");
        Programs.Run shop = startShop();
        awaitOut(shop, "Product 1 is Tea");
        db.run("update products set name = 'Green tea'");
        awaitOut(shop, "Product 1 is Green tea");

        db.run("select pg_terminate_backend(active_pid) from pg_replication_slots where database = current_database()");
        awaitOut(shop, "Trying again");
    }

    @ParameterizedTest
    @ValueSource(strings = {"boot.version", "boot3.version"})
    void twoProcessesBookEachPaymentOnceThroughJpa(String boot) throws Exception {
        buildAndTest(boot, "-Pledger");
        db.run(
                "create table payments (id serial primary key, amount numeric(8, 2))",
                "create table booking (id uuid primary key, payment bigint, amount numeric(8, 2) check (amount >= 0))");
        int port = Programs.freePort();
        Path properties = Files.writeString(
                folder.resolve("ledger.properties"),
                Manual.blocks("properties", "docs/spring.md").get(1));
        String ledger = "--spring.config.import=file:" + properties;
        Programs.Run first = startShop(ledger, "--server.port=0");
        await().atMost(PATIENCE)
                .until(() ->
                        db.values("select 1 from pg_replication_slots where active and database = current_database()")
                                        .size()
                                == 2);
        startShop(
                ledger,
                "--server.port=" + port,
                "--management.endpoint.health.show-details=always",
                "--management.endpoints.web.exposure.include=health,metrics");
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(
                        () -> assertThat(get(port, "health")).startsWith("200").contains("\"ledger\":\"STANDBY\""));

        db.run("insert into payments (amount) select n from generate_series(1, 20000) n");
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !db.value("select count(*) from booking").equals("0"));
        first.kill();
        db.run(
                "update payments set amount = amount + 1 where id < 10",
                "alter table payments alter amount type numeric(9, 3)",
                "insert into payments (amount) values (1)",
                "insert into payments (amount) values (-1)");

        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(get(port, "health"))
                        .startsWith("503")
                        .contains("\"ledger\":\"FAILED\"", "booking_amount_check"));
        assertThat(db.values("select payment from booking order by 1"))
                .isEqualTo(db.values("select id from payments where amount > 0 order by 1"));
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(get(port, "metrics/wakeline.changes")).contains("public.payments"));
    }

    private void buildAndTest(String boot, String... options) throws IOException {
        db.run("create table products (id bigint primary key, name text); insert into products values (1, 'Tea')");
        assertThat(build(folder, boot, options)).contains("Tests run: 1, Failures: 0, Errors: 0");
    }

    private Programs.Run startShop(String... options) {
        return start(folder, db.url(), ObjectArrays.concat(options, "--spring.datasource.username=postgres"));
    }

    private static String get(int port, String endpoint) throws Exception {
        HttpResponse<String> answer = HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + endpoint))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        return answer.statusCode() + " " + answer.body();
    }
}
