package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.Maps;
import com.google.common.reflect.TypeToken;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Placement;
import io.wakeline.cdc.RowCondition;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.spi.io.Sql;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Three tenants under random maps, writes, migrations, reloads and crashes, against the same query on the source. */
class RandomMapsTest {
    enum Kind {
        POSTGRES,
        SQLITE,
        MARIADB,
        FOUR_METHODS,
        ABLE
    }

    private static final List<String> TENANTS = List.of("t1", "t2", "t3");
    private static final TableName TARGET = TableName.parse("public.merged");

    /** T is a table, N a number, and C and D are columns. Each write gives v a new value. Many fail at the source. */
    private static final List<String> WRITES = List.of(
            "insert into T (id, region, C) values (N, N % 3, N)",
            "insert into T (id, region) select i, i % 3 from generate_series(N, N + 15) i on conflict do nothing",
            "update T set C = N, v = default where id < N",
            "update T set region = nullif((region + 1) % 4, 3), v = default where id % 3 = N % 3",
            "update T set region = 1, v = default where id < N; update T set region = 2, v = default where id % 2 = 0",
            "update T set id = N, v = default where id = (select min(id) from T)",
            "delete from T where id % 7 = N % 7");

    private static final List<String> MIGRATIONS = List.of(
            "alter table T add C int",
            "alter table T add C int default N",
            "alter table T add C bigint default (random() * 99)::int",
            "alter table T drop C",
            "alter table T rename C to D",
            "alter table T alter C type bigint",
            "alter table T alter C type int using N",
            "truncate T");

    @Property(seed = "3", tries = 1, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void aCopyEqualsTheSameQueryOnTheSource(@ForAll long seed) throws IOException {
        new Trial(seed, 30).run();
    }

    @net.jqwik.api.Tag("slow")
    @Property(seed = "4", tries = 12, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void soItDoesOverLongerHistories(@ForAll long seed) throws IOException {
        new Trial(seed, 70).run();
    }

    private static final class Trial {
        final Random luck;
        final int steps;
        final Kind kind;
        final boolean merges;
        final boolean filters;
        final boolean history;
        final boolean softDeletes;
        final Replication replication = new Replication("");
        final List<String> script = new ArrayList<>();

        /** Each committed version of a matching row, as tenant, id and v. */
        final Set<String> versions = new HashSet<>();

        Supplier<List<Map<String, String>>> target;
        Pipeline pipeline;

        /** The log lacks some single changes while a table is compared with its source. */
        boolean everyChangeIsLogged = true;

        Trial(long seed, int steps) throws IOException {
            this.luck = new Random(seed);
            this.steps = steps;
            this.kind = List.of(Kind.values()).get(luck.nextInt(Kind.values().length));
            this.merges = luck.nextInt(3) > 0;
            this.filters = luck.nextBoolean();
            this.history = luck.nextInt(5) < 2;
            this.softDeletes = luck.nextInt(4) == 0;
        }

        void run() throws IOException {
            try (replication) {
                setUp();
                catchUp();
                for (int step = 0; step < steps; step++) {
                    step();
                }
                catchUp();
                assertThat(replication.compareMapped().isEqual())
                        .as("the comparison of %s", this)
                        .isTrue();
            } catch (WakelineException failure) {
                throw new AssertionError(toString(), failure);
            } finally {
                Optional.ofNullable(pipeline).ifPresent(Pipeline::close);
            }
        }

        private void setUp() {
            replication.source.run("create sequence versions");
            boolean wholeRows = history || softDeletes || luck.nextInt(3) == 0;
            for (String tenant : TENANTS) {
                replication.source.run(
                        "create schema " + tenant,
                        "create table " + tenant
                                + ".t (id int primary key, region int, v bigint default nextval('versions'), a int)",
                        "insert into " + tenant
                                + ".t (id, region, a) select i, i % 3, i from generate_series(1, 20) i");
                if (!wholeRows && (filters || kind == Kind.FOUR_METHODS || kind == Kind.ABLE)) {
                    replication.source.run("alter table " + tenant + ".t replica identity full");
                }
            }
            replication.registration =
                    wholeRows ? CaptureRegistration.of("t*.t").wholeRows() : CaptureRegistration.of("t*.t");
            replication.logger = logger -> logger.chunkRows(12);

            ExtractionMap map = ExtractionMap.of(merges ? "t*.t" : "t1.t").into(TARGET.toString());
            map = merges ? map.tag("tenant", "$schema") : map;
            map = filters ? map.where(RowCondition.oneOf("region", Arrays.asList(1, null))) : map;
            map = history ? map.history("v") : map;
            replication.map(softDeletes ? map.softDeletes() : map);
            replication.instance = replication.instance.andThen(instance -> instance.commitEvery(2));

            if (kind == Kind.FOUR_METHODS || kind == Kind.ABLE) {
                HeldTables held = kind == Kind.ABLE ? new HeldTables.Able() : new HeldTables();
                replication.wrapped = engine -> crashing(held);
                target = () -> held.read(TARGET).stream().map(Trial::asTexts).toList();
            } else {
                String url = TargetKind.valueOf(kind.name()).serve(replication);
                replication.wrapped = engine -> crashing(engine.sink());
                target = () -> rowsOf(url, "select * from merged");
            }
            noteVersions();
        }

        /** It fails just before a commit or just after one, but never twice in a row. */
        private CopyEngine crashing(TableSink sink) {
            Random fate = new Random(luck.nextLong());
            AtomicBoolean hasCommitted = new AtomicBoolean();
            Class<?>[] abilities = TypeToken.of(sink.getClass())
                    .getTypes()
                    .interfaces()
                    .rawTypes()
                    .toArray(Class<?>[]::new);
            return new CopyEngine((TableSink) Proxy.newProxyInstance(
                    sink.getClass().getClassLoader(), abilities, (proxy, method, arguments) -> {
                        boolean commits = method.getName().equals("commit");
                        boolean crashes = commits && hasCommitted.getAndSet(true) && fate.nextInt(6) == 0;
                        try {
                            Object result = crashes && fate.nextBoolean() ? null : method.invoke(sink, arguments);
                            if (crashes) {
                                hasCommitted.set(false);
                                throw new ReplayException("The test crashes the sink on purpose.");
                            }
                            return result;
                        } catch (InvocationTargetException thrown) {
                            throw thrown.getCause();
                        }
                    }));
        }

        private void step() {
            boolean migrates = luck.nextInt(3) == 0;
            List<String> kinds = migrates ? MIGRATIONS : WRITES;
            Map<String, String> words = Map.of(
                    "T", (merges ? TENANTS.get(luck.nextInt(3)) : "t1") + ".t",
                    "N", Integer.toString(luck.nextInt(50)),
                    "C", String.valueOf("abc".charAt(luck.nextInt(3))),
                    "D", String.valueOf("abc".charAt(luck.nextInt(3))));
            String sql = Pattern.compile("\\b[TNCD]\\b")
                    .matcher(kinds.get(luck.nextInt(kinds.size())))
                    .replaceAll(match -> words.get(match.group()));
            if (catchThrowable(() -> replication.source.run(sql)) == null) {
                script.add(sql);
                everyChangeIsLogged &= !migrates;
                noteVersions();
            }
            int fate = luck.nextInt(16);
            if (fate == 0 && pipeline != null) {
                script.add("-- stop");
                pipeline.close();
                pipeline = null;
            } else if (fate == 1) {
                script.add("-- reload " + words.get("T"));
                replication.reload(words.get("T"));
            } else if (fate < 4) {
                catchUp();
            }
        }

        private void catchUp() {
            script.add("-- catch up");
            pipeline = pipeline == null ? replication.start() : pipeline;
            pipeline.awaitCaughtUp(Replication.PATIENCE);
            pipeline.close();
            pipeline = null;
            verify(target.get());
            pipeline = luck.nextInt(4) > 0 ? replication.start() : null;
        }

        private void verify(List<Map<String, String>> rows) {
            Map<String, Set<String>> columns = Maps.toMap(
                    TENANTS,
                    tenant -> Set.copyOf(replication.source.values(
                            "select attname from pg_attribute where attnum > 0 and not attisdropped and attrelid = '"
                                    + tenant + ".t'::regclass")));
            // A history keeps the values of dropped columns. Any other table has NULL in them.
            assertThat(rows.stream()
                            .filter(row -> !row.containsKey(history ? Placement.TO : Placement.DELETED))
                            .<Map<String, String>>map(row -> new TreeMap<>(Maps.filterKeys(
                                    row,
                                    name -> name.equals("tenant")
                                            || !history
                                            || columns.get(row.getOrDefault("tenant", "t1"))
                                                    .contains(name)))))
                    .as("the present rows of %s", this)
                    .containsExactlyInAnyOrderElementsOf(matching());
            if (history) {
                List<String> kept = rows.stream().map(Trial::versionOf).toList();
                assertThat(kept)
                        .as("the versions of %s", this)
                        .doesNotHaveDuplicates()
                        .isSubsetOf(versions);
                if (everyChangeIsLogged) {
                    assertThat(kept).as("the versions of %s", this).hasSameElementsAs(versions);
                }
                rows.stream()
                        .collect(Collectors.groupingBy(row -> row.get("tenant") + " " + row.get("id")))
                        .values()
                        .forEach(this::requireNoOverlap);
            }
        }

        private void requireNoOverlap(List<Map<String, String>> ofOneRow) {
            List<Instant> times = ofOneRow.stream()
                    .sorted(Comparator.comparing(row -> timeOf(row.get(Placement.FROM))))
                    .flatMap(row -> Stream.of(
                            timeOf(row.get(Placement.FROM)),
                            row.containsKey(Placement.TO) ? timeOf(row.get(Placement.TO)) : Instant.MAX))
                    .toList();
            assertThat(times).as("the times of one row's versions in %s", this).isSorted();
        }

        private void noteVersions() {
            if (history) {
                matching().forEach(row -> versions.add(versionOf(row)));
            }
        }

        private List<Map<String, String>> matching() {
            return (merges ? TENANTS : List.of("t1"))
                    .stream()
                            .flatMap(tenant -> rowsOf(
                                    replication.source.url() + "?user=postgres",
                                    "select *" + (merges ? ", '" + tenant + "' tenant" : "") + " from " + tenant + ".t"
                                            + (filters ? " where region = 1 or region is null" : ""))
                                    .stream())
                            .toList();
        }

        private static String versionOf(Map<String, String> row) {
            return row.get("tenant") + " " + row.get("id") + " " + row.get("v");
        }

        private static Instant timeOf(String text) {
            return Instant.parse(text.replace(' ', 'T').replaceFirst("(\\+00|Z)?$", "Z"));
        }

        private static Map<String, String> asTexts(Map<String, Object> row) {
            return new TreeMap<>(Maps.transformValues(Maps.filterValues(row, Objects::nonNull), String::valueOf));
        }

        private static List<Map<String, String>> rowsOf(String url, String query) {
            try (Connection connection = DriverManager.getConnection(url)) {
                if (url.startsWith("jdbc:postgresql")) {
                    Sql.execute(connection, "set time zone 'UTC'");
                }
                return Sql.query(connection, query, result -> {
                    Map<String, Object> row = new HashMap<>();
                    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                        row.put(result.getMetaData().getColumnLabel(column), result.getString(column));
                    }
                    return asTexts(row);
                });
            } catch (SQLException failure) {
                throw new IllegalStateException(failure);
            }
        }

        @Override
        public String toString() {
            return "%s, merges %s, filters %s, history %s, soft deletes %s, whole rows %s, after:%n%s"
                    .formatted(
                            kind,
                            merges,
                            filters,
                            history,
                            softDeletes,
                            replication.registration.keepsRows(),
                            String.join("\n", script));
        }
    }
}
