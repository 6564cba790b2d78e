package io.wakeline.cdc.logger;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.NOTES;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.logger.testing.QueueSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GroupDefinitionsTest {
    private static final String CLEAN = """
            GROUP=(north,"logs/north/cdc")
            REG=emp
            REG=ord*
            GROUP=south
            SCHEMA=south
            GROUP=sides
            SCHEMA=east
            SCHEMA=west
            REG=emp
            """;
    private static final List<TableSchema> REGIONS = Stream.of("north", "south", "east", "west")
            .map(region -> QueueSource.table(region + ".employee"))
            .toList();

    @TempDir
    Path directory;

    private static String describe(GroupDefinitions definitions) {
        return definitions.groups().stream()
                .map(group -> group.name() + " " + group.mask()
                        + group.rules().stream()
                                .map(rule -> rule.schema()
                                                .map(schema -> schema + ":")
                                                .orElse("")
                                        + rule.registration())
                                .toList())
                .collect(Collectors.joining("; "));
    }

    private static QueueSource source(TableSchema... more) {
        return new QueueSource(Stream.of(REGIONS, List.of(ORDERS, NOTES), List.of(more))
                .flatMap(List::stream)
                .toArray(TableSchema[]::new));
    }

    private void catchUp(QueueSource source, String groups) {
        try (ChangeLogger logger = ChangeLogger.builder(directory)
                .source(source)
                .register("public.*")
                .register(CaptureRegistration.of("north.employee").named("emp").withColumns("id"))
                .groups(GroupDefinitions.parse(groups, "groups.cfg"))
                .start()) {
            logger.awaitCaughtUp(PATIENCE);
        }
    }

    @Test
    void aFileAndTheBuilderSayTheSame() {
        GroupDefinitions built = GroupDefinitions.builder()
                .group("north", "logs/north/cdc")
                .registration("emp")
                .registration("ord*")
                .group("south")
                .schema("south")
                .group("sides")
                .schema("east")
                .schema("west")
                .registration("emp")
                .build();

        assertThat(describe(GroupDefinitions.parse(CLEAN, "f")))
                .isEqualTo(describe(built))
                .isEqualTo(
                        "north logs/north/cdc[emp, ord*]; south log/south/[south:*]; sides log/sides/[east:*, west:emp]");
    }

    @Property(seed = "7", tries = 300)
    void layoutCaseAndCommentsMakeNoDifference(@ForAll long seed) {
        Random luck = new Random(seed);
        Function<String[], String> any = choices -> choices[luck.nextInt(choices.length)];
        String lineEnd = any.apply(new String[] {"\n", "\r\n", "\r"});
        String typed = any.apply(new String[] {"", "\ufeff"})
                + CLEAN.lines()
                        .map(line -> line.split("=", 2))
                        .map(parts -> any.apply(new String[] {"", "\t ", lineEnd, "/* GROUP=x" + lineEnd + "REG=y */"})
                                + (luck.nextBoolean() ? parts[0] : parts[0].toLowerCase(Locale.ROOT))
                                + any.apply(new String[] {"=", " = "})
                                + parts[1]
                                + any.apply(new String[] {"", ";", "  ", " # \"note", " /* a # b */"}))
                        .collect(Collectors.joining(lineEnd));

        assertThat(describe(GroupDefinitions.parse(typed, "f")))
                .isEqualTo(describe(GroupDefinitions.parse(CLEAN, "f")));
    }

    @Property(seed = "8")
    void anyTextIsReadOrRefusedWithItsLine(@ForAll("noise") String text) {
        try {
            GroupDefinitions.parse(text, "f");
        } catch (ConfigurationException refusal) {
            assertThat(refusal.problems()).allMatch(problem -> problem.matches("(?s)f:\\d+: .*"));
        }
    }

    @Provide
    Arbitrary<String> noise() {
        return Arbitraries.of(
                        "GROUP=", "REG=", "SCHEMA=", "(", ")", ",", "\"", "a", "*", "/*", "*/", "#", "\n", "..", "é")
                .list()
                .map(parts -> String.join("", parts));
    }

    @Test
    void everyMistakeGivesItsLine() {
        assertThatThrownBy(() -> GroupDefinitions.parse(
                        "REG=a\nGROUP=(a,\"m\")\n\nGROUP=A\nGROUP=(b,\"./m\")\nGROUP=../c\nREGG=x", "f"))
                .hasMessageContainingAll(
                        "f:1: REG comes before any GROUP. Start a group first",
                        "f:4: there already is a group A",
                        "f:5: another group has the mask",
                        "f:6: '../c' cannot name",
                        "f:7: expected one statement");
        assertThatThrownBy(() -> catchUp(source(), "GROUP=a\nREG=epm"))
                .isInstanceOf(ConfigurationException.class)
                .hasMessage("groups.cfg:2: REG=epm matches no registration");
    }

    @Test
    void oneRegistrationServesEveryRegionUnderItsTrueName() {
        QueueSource source = source(QueueSource.table("south.unregistered"));
        REGIONS.forEach(region -> source.insert(region, 1));
        catchUp(source, CLEAN);
        LogState state = ChangeLog.open(directory).state().orElseThrow();

        assertThat(Logs.changes(directory))
                .map(change -> change.table().schema() + " " + change.schema().registration() + " " + change.after())
                .containsExactly("north emp {id=1}", "south emp {id=1}", "east emp {id=1}", "west emp {id=1}");
        assertThat(state.tables())
                .map(table ->
                        table.name() + " " + state.groups().get(table.group()).name())
                .containsExactly(
                        "east.employee sides",
                        "north.employee north",
                        "public.notes default",
                        "public.orders north",
                        "south.employee south",
                        "west.employee sides");
    }

    @Test
    void aRegionThatAPatternRegistersTooCanBeSuspendedAlone() {
        QueueSource source = source();
        try (ChangeLogger logger = ChangeLogger.builder(directory)
                .source(source)
                .register("*.*", "north.employee")
                .groups(GroupDefinitions.parse("GROUP=s\nSCHEMA=south", "f"))
                .start()) {
            logger.control().suspend("south.employee");
            REGIONS.subList(0, 2).forEach(region -> source.insert(region, 1));
            logger.awaitCaughtUp(PATIENCE);
        }

        assertThat(Logs.changes(directory))
                .map(change -> change.table().schema())
                .containsExactly("north");
    }

    @Test
    void anOverrideThatLacksARegisteredColumnIsRefusedByName() {
        QueueSource source = source(TableSchema.builder("far.employee")
                .column("number", ValueKind.INT32)
                .build());

        assertThatThrownBy(() -> catchUp(source, "GROUP=far\nSCHEMA=far"))
                .hasMessageContaining("Table far.employee has no column id, which registration emp lists");
    }

    @Test
    void aTableThatMovesBetweenGroupsAndDisksKeepsItsHistoryInOrder(@TempDir Path otherDisk) {
        QueueSource source = source();
        List<String> files = List.of(
                "",
                "GROUP=a\nREG=orders",
                "GROUP=(a,\"" + otherDisk + "/cdc\")\nREG=orders",
                "GROUP=a\nREG=orders",
                "");
        for (int run = 0; run < files.size(); run++) {
            source.insert(ORDERS, run);
            catchUp(source, files.get(run));
        }

        assertThat(Logs.ids(Logs.changes(directory))).containsExactly(0, 1, 2, 3, 4);
        assertThat(Logs.files(otherDisk, ".seg")).singleElement().asString().startsWith(otherDisk + "/cdc-");
    }
}
