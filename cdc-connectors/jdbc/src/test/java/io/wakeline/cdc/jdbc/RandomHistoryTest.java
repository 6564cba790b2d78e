package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.testkit.testing.ChangelogCopy;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

@Tag("slow")
class RandomHistoryTest {
    /** T is a table, N a number, and C and D are columns. Many fail at the source, which is a rollback. */
    private static final List<String> WRITES = List.of(
            "insert into T (id) values (N)",
            "insert into T (id, C) values (N, 'N')",
            "update T set C = 'N' where id < N",
            "update T set id = N where id = (select min(id) from T)",
            "delete from T where id % 7 = N % 7",
            "begin; delete from T; rollback",
            "insert into T (id) select generate_series(N, N + 25) on conflict do nothing");

    private static final List<String> DDL = List.of(
            "alter table T add C text",
            "alter table T add C int default N",
            "alter table T add C float8 default random()",
            "alter table T drop C",
            "alter table T rename C to D",
            "alter table T alter C type text",
            "alter table T alter C type int using N",
            "truncate T",
            "vacuum full T",
            "insert into T (id) values (N); alter table T add C int default N; update T set C = 0 where id = N",
            "alter table T replica identity full",
            "alter table T replica identity default",
            "drop table T; create table T (id int primary key, C text)",
            "drop table high",
            "create table high partition of p for values from (50) to (200); alter table high replica identity full");

    @Property(seed = "9", tries = 8, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void theReplicaEndsEqualWhateverHappens(@ForAll long seed) throws IOException {
        check(CaptureRegistration.of("*.*"), seed);
    }

    @Property(seed = "10", tries = 8, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void withWholeRowsTheLogAlsoAddsUpByItsImagesAlone(@ForAll long seed) throws IOException {
        check(CaptureRegistration.of("*.*").wholeRows(), seed);
    }

    private static void check(CaptureRegistration registration, long seed) throws IOException {
        Random luck = new Random(seed);
        try (Replication replication = new Replication("")) {
            replication.source.run(
                    "create table t (id int primary key, a text, b int)",
                    "create table n (id int, a text); alter table n replica identity full",
                    "create table p (id int primary key, a text) partition by range (id)",
                    "create table low partition of p for values from (0) to (50); alter table low replica identity full");
            replication.registration = registration;
            Pipeline pipeline = replication.start();
            try {
                for (int step = 0; step < 80; step++) {
                    List<String> kinds = luck.nextInt(3) == 0 ? DDL : WRITES;
                    String sql = Pattern.compile("\\b[TNCD]\\b")
                            .matcher(kinds.get(luck.nextInt(kinds.size())))
                            .replaceAll(fill(luck));
                    if (registration.keepsRows() && !sql.matches(".*(identity|drop table).*") && luck.nextBoolean()) {
                        Throwable unusedToo =
                                catchThrowable(() -> replication.source.run(sql.replaceAll("\\b[tp]\\b", "n")));
                    }
                    Throwable unused = catchThrowable(() -> replication.source.run(sql));
                    int fate = luck.nextInt(16);
                    if (fate == 0 && pipeline != null) {
                        pipeline.close();
                        pipeline = null;
                    } else if (fate < 3) {
                        pipeline = pipeline == null ? replication.start() : pipeline;
                        pipeline.awaitCaughtUp(Replication.PATIENCE);
                        replication.assertEqual();
                    }
                }
            } finally {
                Optional.ofNullable(pipeline).ifPresent(Pipeline::close);
            }
            replication.sync();
            for (String table : registration.keepsRows() ? List.of("t", "p", "n") : List.<String>of()) {
                String columns = replication.source.value(
                        "select string_agg(attname, ',' order by attnum) from pg_attribute where attnum > 0 and not attisdropped and attrelid = '"
                                + table + "'::regclass");
                assertThat(ChangelogCopy.of(replication.directory).rows("public." + table))
                        .map(row -> row.replaceAll("\\.0\\b|0\\.\\d+|\\d\\.\\d+E-\\d", ""))
                        .containsExactlyInAnyOrderElementsOf(
                                replication.source.values("select regexp_replace(concat_ws('|', " + columns
                                        + "), '0\\.\\d+', '', 'g') from " + table));
            }
        }
    }

    private static Function<MatchResult, String> fill(Random luck) {
        Map<String, String> words = Map.of(
                "T",
                luck.nextInt(3) == 0 ? "p" : "t",
                "N",
                Integer.toString(luck.nextInt(70)),
                "C",
                String.valueOf("abc".charAt(luck.nextInt(3))),
                "D",
                String.valueOf("abc".charAt(luck.nextInt(3))));
        return match -> words.get(match.group());
    }
}
