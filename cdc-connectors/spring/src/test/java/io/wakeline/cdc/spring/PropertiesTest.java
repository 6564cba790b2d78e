package io.wakeline.cdc.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.zaxxer.hikari.HikariDataSource;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Placement;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.RowEvent;
import java.io.IOException;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.support.SpringFactoriesLoader;
import org.springframework.scheduling.annotation.Async;

class PropertiesTest {
    private static final String URL = "wakeline.source.url=jdbc:postgresql://127.0.0.1/shop";

    private final GenericApplicationContext context = new GenericApplicationContext();

    private Optional<Configuration> read(String... properties) {
        TestPropertyValues.of(properties).applyTo(context);
        context.refresh();
        return ApplicationConfig.read(context).map(ApplicationConfig.Result::configuration);
    }

    @Test
    void anApplicationThatSaysNothingRunsNothing() {
        assertThat(read("wakeline.enabled=true")).isEmpty();
    }

    @Test
    void theFirstSourceGivesAValueOrAWholeListAndTheLastItsSpelling() {
        TestPropertyValues.of(
                        "wakeline.tables[0]=public.a",
                        "wakeline.tables[1].table=public.b",
                        "wakeline.load-rate=1",
                        "wakeline.instances.my-copy.sink.url=old",
                        "wakeline.instances.my-copy.sink.properties.client.id=${who}",
                        "wakeline.instances.my-copy.sink.properties.client.id.suffix=x",
                        "who=me")
                .applyTo(context);
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource(
                        "test-systemEnvironment",
                        Map.of(
                                "WAKELINE_TABLES_0",
                                "public.c",
                                "WAKELINE_LOADRATE",
                                "2",
                                "WAKELINE_INSTANCES_MYCOPY_SINK_URL",
                                "new")));

        assertThat(new BoundProperties(context.getEnvironment()).tree(Map.of()))
                .isEqualTo(Map.of(
                        "tables", List.of("public.c"),
                        "load-rate", "2",
                        "instances",
                                Map.of(
                                        "my-copy",
                                        Map.of(
                                                "sink",
                                                Map.of(
                                                        "url",
                                                        "new",
                                                        "properties",
                                                        Map.of("client", Map.of("id", "me", "id.suffix", "x")))))));
    }

    @Test
    void theVariablesOfAKubernetesServiceAreNoKeys() {
        Map<String, Object> variables = new HashMap<>(Map.of(
                "WAKELINE_NAME",
                "shop",
                "WAKELINE_LISTENER_PORT",
                "tcp://10.0.0.2:80",
                "WAKELINE_API_SERVICE_HOST",
                "10.0.0.3"));
        Stream.of(
                        "PORT",
                        "SERVICE_HOST",
                        "SERVICE_PORT",
                        "SERVICE_PORT_HTTP",
                        "PORT_8080_TCP",
                        "PORT_8080_TCP_ADDR",
                        "PORT_8080_TCP_PROTO")
                .forEach(name -> variables.put("WAKELINE_" + name, "8080"));
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables));

        assertThat(new BoundProperties(context.getEnvironment()).tree(Map.of())).isEqualTo(Map.of("name", "shop"));
    }

    @Test
    void aListenerInOneOfSpringsPackagesIsFound() {
        context.registerBean(org.springframework.samples.PetListener.class);
        assertThat(read("wakeline.name=shop", URL).orElseThrow().names()).containsExactly("listeners");
    }

    @Test
    void keysMayHaveHyphensAndListsCommas() {
        Configuration read = read(
                        "wakeline.name=shop",
                        URL,
                        "wakeline.tables=public.a, public.b",
                        "wakeline.chunk-rows=7",
                        "wakeline.instances.copy.sink.type=jdbc",
                        "wakeline.instances.copy.sink.url=jdbc:postgresql://127.0.0.1/copy",
                        "wakeline.instances.copy.sink.tables.public.a=other.a")
                .orElseThrow();

        assertThat(read.requireCapture().logger().registrations()).hasSize(2);
        assertThat(read.requireCapture().logger().chunkRows()).contains(7);
        assertThat(read.names()).containsExactly("copy");
    }

    @Test
    void aMapHasItsConditionsTagsAndHistory() {
        String map = "wakeline.instances.copy.maps[0].";
        TableSchema orders = TableSchema.builder("t1.orders")
                .column("id", ValueKind.INT32)
                .column("order_state", ValueKind.TEXT)
                .column("gone", ValueKind.DATE)
                .key("id")
                .wholeRows()
                .build();
        TableMapping mapping = read(
                        "wakeline.name=shop",
                        URL,
                        "wakeline.tables=t*.orders",
                        "wakeline.instances.copy.sink.type=jdbc",
                        "wakeline.instances.copy.sink.url=jdbc:postgresql://127.0.0.1/copy",
                        map + "table=t*.orders",
                        map + "into=report.orders",
                        map + "tag.tenant=$schema",
                        map + "where.order_state=new, paid",
                        map + "where.gone.is-null=true",
                        map + "soft-deletes=true",
                        map + "history=order_state")
                .orElseThrow()
                .instance("copy")
                .maps()
                .get(0)
                .bind(orders, orders);
        assertThat(mapping.schema().placement())
                .isEqualTo(new Placement(orders.table(), Map.of("tenant", "t1"), true, true, List.of(2), List.of()));
        assertThat(Stream.of(
                                Row.of(orders, 1, "paid", null),
                                Row.of(orders, 1, "void", null),
                                Row.of(orders, 1, "new", LocalDate.EPOCH))
                        .map(mapping::selects))
                .containsExactly(true, false, false);
    }

    @Test
    void eachMistakeNamesItsProperty() {
        assertThatThrownBy(() ->
                        read(URL, "wakeline.tables[0]=orders", "wakeline.load-rat=5", "wakeline.source.timeout=soon"))
                .hasMessageContainingAll(
                        "wakeline.tables[0]: ",
                        "wakeline.load-rat: 'load-rat' is not a key",
                        "wakeline.source.timeout: 'timeout' must be a time",
                        "needs 'directory', or a 'name'");
    }

    @Test
    void twoColumnsThatBootTakesForOneNeverLoseAMask() {
        String masks = "wakeline.tables[0].masks";
        assertThatThrownBy(() -> read(masks + ".e_mail.constant=X", masks + ".email.constant=Y"))
                .hasMessageContaining("put each in brackets");

        GenericApplicationContext bracketed = new GenericApplicationContext();
        TestPropertyValues.of(masks + "[e_mail].constant=X", masks + "[email].constant=Y")
                .applyTo(bracketed);
        assertThat(new BoundProperties(bracketed.getEnvironment())
                        .tree(Map.of())
                        .toString())
                .contains("e_mail={constant=X}", "email={constant=Y}");
    }

    @Test
    void aMissingPlaceholderIsNeverTakenForText() {
        assertThatThrownBy(() -> read("wakeline.source.password=secret${MISSING}"))
                .hasMessage("wakeline.source.password has a placeholder that cannot be resolved");
    }

    @Test
    void theSourceIsThePoolsDatabaseWithItsDriversSettings() {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:1/shop");
        pool.addDataSourceProperty("sslmode", "none-such");
        context.registerBean(DataSource.class, () -> pool);

        assertThatThrownBy(read("wakeline.name=shop", "wakeline.tables=public.a")
                        .orElseThrow()
                        .source()::inventory)
                .hasMessageContaining("none-such");
    }

    static class Untyped {
        @WakelineListener("public.a")
        void on(String row) {}
    }

    static class Later {
        @Async
        @WakelineListener("public.a")
        void on(RowEvent<Row> event) {}
    }

    static class Unqualified {
        @WakelineListener("a")
        void on(RowEvent<Row> event) {}
    }

    static class Sound {
        @WakelineListener("public.a")
        void on(RowEvent<Row> event) {}
    }

    @ParameterizedTest
    @ValueSource(strings = {"wakeline.tables=public.b", "wakeline.exclude=public.*"})
    void aListenerWhoseTableIsNotCapturedStopsTheStart(String property) {
        context.registerBean(Sound.class);
        Throwable refused = catchThrowable(() -> read("wakeline.name=shop", URL, property));

        assertThat(SpringFactoriesLoader.forDefaultResourceLocation()
                        .load(FailureAnalyzer.class, (type, name, failure) -> {}))
                .filteredOn(ConfigurationFailureAnalyzer.class::isInstance)
                .singleElement()
                .satisfies(analyzer -> assertThat(analyzer.analyze(refused).getDescription())
                        .contains("A listener of public.a would never be called"));
    }

    @ParameterizedTest
    @ValueSource(classes = {Untyped.class, Later.class, Unqualified.class})
    void aListenerThatCannotWorkIsNamed(Class<?> bean) {
        context.registerBean(bean);
        assertThatThrownBy(() -> read("wakeline.name=shop", URL))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining(bean.getName() + ".on");
    }

    @ParameterizedTest
    @ValueSource(strings = {"wakeline", "wakeline.source", "wakeline.log", "wakeline.monitor", "wakeline.listener"})
    void theMetadataHasEveryKeyThatTheReaderTakes(String block) throws IOException {
        List<String> described = new ObjectMapper()
                        .readTree(Wakeline.class
                                .getResource("/META-INF/spring-configuration-metadata.json")
                                .openStream())
                        .get("properties")
                        .findValuesAsText("name")
                        .stream()
                        .filter(name -> name.startsWith(block + "."))
                        .map(name -> name.substring(block.length() + 1)
                                .replaceFirst("\\..*", "")
                                .replace("-", ""))
                        .filter(key -> !key.equals("enabled"))
                        .distinct()
                        .toList();
        String message = catchThrowable(() -> read("wakeline.name=shop", URL, block + ".unknown=1"))
                .getMessage();

        assertThat(message.replaceFirst("(?s).*Its keys are: ([^\n]*).*", "$1")
                        .toLowerCase(Locale.ROOT)
                        .replace("metrics, ", "")
                        .split(", ", -1))
                .containsExactlyInAnyOrderElementsOf(described);
    }
}
