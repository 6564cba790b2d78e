package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs random {@code ALTER TABLE}s on real servers. Wherever the source claims to have followed one exactly, its definition
 * has to be the catalog's, the old columns have to keep their values, and the new ones have to hold what it says.
 */
@Tag("slow")
class RandomAltersTest {
    private static final int STATEMENTS_PER_TABLE = 8;
    private static final String TABLE =
            "create table t (id int primary key, a int, b varchar(9), c enum('a','b') not null, d decimal(5,2),"
                    + " e datetime(1), f char(3) character set latin1, g tinytext, h varbinary(4), i smallint unsigned not null)";
    private static final String ROWS =
            "insert into t values (0, -1, 'é ', 'b', 1.5, '2026-01-02 03:04:05.6', '€', 'x ', 'y ', 65535),"
                    + " (2, null, null, 'a', null, null, null, null, null, 0)";

    /** Each of these once differed. They run first, each on a new table, on a server that is not strict. */
    private static final List<String> KNOWN = List.of(
            "modify id bigint",
            "modify id int auto_increment",
            "add n int not null null",
            "charset default",
            "add n char collate default",
            "add n bit(0), add m decimal(0), add o geometrycollection",
            "add n decimal(30,20) default 0.12345678901234567890e0",
            "add n set('b','B') default 'B'",
            "add n enum('a','Ж') character set latin1",
            "add n varchar(70000)",
            "add n char default 'x\\t'",
            "add n text default ''");

    /** Types of one kind, and defaults for them. */
    private record Kind(List<String> types, List<String> defaults) {
        Kind(String types, String defaults) {
            this(Splitter.on('|').splitToList(types), Splitter.on('|').splitToList(defaults));
        }
    }

    private static final Kind INTEGERS = new Kind(
            "int|integer(4)|bigint|tinyint|bool|mediumint unsigned|int zerofill|bigint unsigned|int signed|smallint unsigned",
            "0|-7|'5'|1.0|1.5|true|-true|b'1'|007|'1e2'|1.0e1|0x10|(1 + 1)");
    private static final Kind TEXTS = new Kind(
            "varchar(9)|varchar(300)|character varying(20)|varchar(20000)|varchar(70000)|char|char(3)|character(9)|char(0)|tinytext|text|longtext|json",
            "''|'x'|'x '|' x'|'it''s'|'a\\nb'|'\\0'|'\\%'|'é'|'😀'|\"q\"|'a' 'b'|5|_latin1'x'|'1234567890'|'x\\t'");
    private static final Kind LABELS = new Kind(
            "enum('a','b')|enum('a','b','c')|enum('a','b','é')|enum('a','b','Ж')|enum('a','b','A')|enum('a ','b',' c')|enum('2','1')|enum('','a')"
                    + "|enum('a','b','it''s','\\\\','\\n')|enum('a','b',x'63')|enum('😀','b')|set('a','b')|set('b','B')|set('','a')",
            "'a'|'b'|'A'|'B'|''|'1'|1|'é'|'a,b'");
    private static final Kind DECIMALS = new Kind(
            "decimal|decimal(0)|dec(5,2)|numeric(9,2)|decimal(9,2) unsigned|decimal(30,20)|float|float(7,2)|float(0)|double|double precision|real|double(9,3)|double unsigned",
            "0|1.5|-1.25|1.005|'2.5'|-0.0|1.1|16777217|1.5e3|0.12345678901234567890e0|'1e-50'");
    private static final Kind TIMES = new Kind(
            "date|datetime|datetime(1)|datetime(6)|time|time(3)|timestamp|timestamp(3)|year|year(4)",
            "'2026-01-02'|'2026-01-02 03:04:05'|'2026-01-02 03:04:05.678'|'0001-01-01'|'03:04:05'|current_timestamp|20260102|'2026'");
    private static final Kind BYTES = new Kind(
            "varbinary(4)|varbinary(300)|varbinary(70000)|binary|binary(4)|blob|longblob|bit|bit(0)|bit(9)|point|geometrycollection|geomcollection|uuid|inet6",
            "''|'x'|b'1'|0|x'00'");
    private static final List<Kind> KINDS = List.of(INTEGERS, TEXTS, TEXTS, LABELS, DECIMALS, TIMES, BYTES);

    private final Random random = new Random(Long.getLong("alters.seed", 1));
    private final List<String> differences = new ArrayList<>();
    private TableSpec table;
    private int names;

    @Test
    void mariaDbDoesWhatTheSourceSays() throws SQLException {
        compare(new Maria(), Integer.getInteger("alters", 600));
    }

    @Test
    void mySqlDoesWhatTheSourceSays() throws SQLException {
        compare(new Maria(TestMariaDb.sharedMySql("8.4")), Integer.getInteger("alters", 60));
    }

    private void compare(Maria database, int statements) throws SQLException {
        Address address = Address.of(database.url() + "&allowPublicKeyRetrieval=true");
        SourceSettings settings =
                new SourceSettings(address, Tls.of(address), "root", () -> "", Duration.ofMinutes(1), false);
        try (Server server = Server.connect(settings);
                Connection connection = database.connect();
                Statement sql = connection.createStatement()) {
            sql.setEscapeProcessing(false);
            TableName name = new TableName(database.name(), "t");
            CatalogReader catalog = new CatalogReader(server.link());
            Supplier<TableSpec> described =
                    () -> catalog.describe(catalog.list(List.of(name)), false).get(name);
            List<String> known = new ArrayList<>(KNOWN);
            for (int done = 0, age = 0; done < statements || !known.isEmpty(); ) {
                if (table == null || age >= STATEMENTS_PER_TABLE) {
                    sql.execute("drop table if exists t");
                    sql.execute(TABLE + pick("", "", " character set latin1"));
                    sql.execute(ROWS);
                    table = described.get();
                    age = 0;
                }
                boolean isKnown = !known.isEmpty();
                String alter = "alter table t " + (isKnown ? known.remove(0) : clauses());
                boolean strict = !isKnown && random.nextInt(3) > 0;
                Followed followed = new Followed(
                        table, new Query(name.schema(), alter, strict ? 1 << 22 : 0, false, true), server.flavor());
                if (!followed.isExact()) {
                    continue;
                }
                Map<Integer, List<String>> expected = values(sql, table);
                sql.execute("set sql_mode = '" + (strict ? "STRICT_ALL_TABLES" : "") + "'");
                try {
                    sql.execute(alter);
                } catch (SQLException refused) {
                    continue;
                }
                TableSpec found = described.get();
                String context = "\n" + (strict ? "" : "(not strict) ") + alter + ": ";
                if (!definition(followed.after).equals(definition(found))) {
                    differences.add(context + "the source has " + without(definition(followed.after), definition(found))
                            + ", and the server " + without(definition(found), definition(followed.after)));
                } else {
                    followed.backfill.forEach(cell -> expected.putIfAbsent(
                            cell.column().id(),
                            Collections.nCopies(2, cell.hasValue() ? plain(cell.asText(), cell.kind()) : null)));
                    values(sql, followed.after).forEach((id, values) -> {
                        if (!values.equals(expected.get(id))) {
                            differences.add(
                                    context + "the source has " + expected.get(id) + ", and the server " + values);
                        }
                    });
                }
                table = found;
                age += isKnown ? STATEMENTS_PER_TABLE : 1;
                done++;
            }
        }
        assertThat(differences).isEmpty();
    }

    private String clauses() {
        return Stream.generate(this::clause).limit(1 + random.nextInt(3)).collect(Collectors.joining(", "));
    }

    private String clause() {
        ColumnSpec old = pick(table.columns());
        String name = random.nextInt(8) == 0 ? old.name().toUpperCase(Locale.ROOT) : old.name();
        Kind same = KINDS.stream()
                .filter(kind -> kind.types().stream()
                        .anyMatch(type ->
                                type.replaceFirst("\\W.*", "").equals(old.type().name())))
                .findFirst()
                .orElse(INTEGERS);
        return switch (random.nextInt(16)) {
            case 0, 1, 2, 3, 4 -> pick("add ", "add column ") + newName() + column(pick(KINDS)) + place();
            case 5 -> "add (" + newName() + column(pick(KINDS)) + ", " + newName() + column(pick(KINDS)) + ")";
            case 6, 7, 8, 9, 10 -> "modify " + name + column(same) + place();
            case 11, 12 -> "change " + name + " " + pick(old.name(), newName()) + column(same) + place();
            case 13 -> pick("drop " + name, "rename column " + name + " to " + pick(name, newName()));
            default ->
                pick(
                        "add index (" + name + ")",
                        "add unique (" + name + ")",
                        "alter " + name + " drop default",
                        "drop if exists " + name,
                        "add if not exists " + name + " int",
                        "character set latin1",
                        "default charset = utf8",
                        "charset default",
                        "collate utf8mb4_bin",
                        "collate default",
                        "charset latin1 collate latin1_bin",
                        "engine = InnoDB",
                        "comment 'drop a'",
                        "force",
                        "algorithm = copy");
        };
    }

    private String column(Kind kind) {
        String charset = kind.equals(TEXTS) || kind.equals(LABELS)
                ? pick(
                        "",
                        "",
                        "",
                        " character set latin1",
                        " charset utf8",
                        " character set utf8mb4",
                        " collate utf8mb4_bin",
                        " charset ucs2",
                        " collate default")
                : "";
        return " " + pick(kind.types()) + charset
                + pick("", "", "", " null", " not null", " not null", " not null null")
                + pick("", " default null", " default " + pick(kind.defaults()), " default " + pick(kind.defaults()))
                + (random.nextInt(4) > 0
                        ? ""
                        : pick(
                                " comment 'first'",
                                " unique",
                                " invisible",
                                " auto_increment",
                                " on update current_timestamp"));
    }

    private String place() {
        return pick("", "", " first", " after " + pick(table.columns()).name(), " after n" + (names - 1));
    }

    private String newName() {
        return "n" + ++names;
    }

    private String pick(String... choices) {
        return pick(List.of(choices));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** The catalog prints a label's emoji as a question mark. */
    private static List<String> definition(TableSpec spec) {
        List<String> lines = new ArrayList<>(List.of(
                spec.charset(),
                spec.key().toString(),
                spec.columns().stream().map(ColumnSpec::name).toList().toString()));
        spec.columns()
                .forEach(column -> lines.add((column.name() + " "
                                + column.type().toString().replaceAll("DataType|\\w+=", "")
                                + (column.column().nullable() ? "" : " not null") + (column.counts() ? " counts" : ""))
                        .replaceAll("[^\\x00-\\uffff]", "?")));
        return lines;
    }

    private static List<String> without(List<String> lines, List<String> others) {
        return lines.stream().filter(line -> !others.contains(line)).toList();
    }

    /** By each column's id, its values in both rows. */
    private static Map<Integer, List<String>> values(Statement sql, TableSpec spec) throws SQLException {
        String select = spec.columns().stream()
                .map(column -> switch (column.column().type().kind()) {
                    case BYTES -> "hex(" + column.name() + ")";
                    case FLOAT32 -> column.name() + " + 0e0";
                    default -> "concat(" + column.name() + (column.type().name().equals("bit") ? " + 0)" : ")");
                })
                .collect(Collectors.joining(", "));
        Map<Integer, List<String>> values = new HashMap<>();
        try (ResultSet rows = sql.executeQuery(
                "select " + select + " from t order by " + spec.key().get(0))) {
            while (rows.next()) {
                for (int index = 0; index < spec.columns().size(); index++) {
                    Column column = spec.columns().get(index).column();
                    String text = rows.getString(index + 1);
                    values.computeIfAbsent(column.id(), id -> new ArrayList<>())
                            .add(text == null ? null : plain(text, column.type().kind()));
                }
            }
        }
        return values;
    }

    private static String plain(String text, ValueKind kind) {
        return switch (kind) {
            case INT16, INT32, INT64, DECIMAL ->
                new BigDecimal(text).stripTrailingZeros().toPlainString();
            case FLOAT32 -> Float.toString((float) Double.parseDouble(text));
            case FLOAT64 -> Double.toString(Double.parseDouble(text));
            case TIME, TIMESTAMP, INSTANT -> text.replace('T', ' ').replaceFirst("\\.0*$|(\\.\\d*[1-9])0*$", "$1");
            default -> text;
        };
    }
}
