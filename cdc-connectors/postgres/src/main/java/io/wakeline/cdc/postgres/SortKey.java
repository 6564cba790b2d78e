package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueOrder;
import io.wakeline.cdc.spi.KeyOrder;
import io.wakeline.cdc.spi.RetryableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How the server sorts a table by the index of its key. Every statement names that index's own operators and
 * collations. Otherwise an extension's type, such as citext, whose operators are outside our search path, would
 * silently be compared as text.
 *
 * <p>A {@link KeyOrder}'s rules are, for each column, the oids of its type, collation and operator class, and its
 * direction.
 */
record SortKey(KeyOrder order, List<Part> parts) {
    /** Starts the rules of a key that {@link ValueOrder} sorts as the server does. */
    private static final String PLAIN = "plain ";

    private static final int DESCENDING = 1;
    private static final int NULLS_FIRST = 2;

    /** A key WITHOUT OVERLAPS has a GiST index, which has no order. Its columns sort as a B-tree of their types would. */
    private static final String INDEX = """
            with columns as (
                select indexrelid, indrelid, indisprimary, indisreplident, place, attname::text, atttypid, atttypmod,
                    indcollation[place - 1] as collated, indclass[place - 1] as class,
                    indoption[place - 1] as direction
                from pg_index, unnest(indkey[0:indnkeyatts - 1]) with ordinality k (number, place), pg_attribute
                where indrelid = any (?::oid[]) and (indisprimary or indisreplident) and attrelid = indrelid and attnum = number)
            select attname, concat_ws('/', base, collated, c.oid, direction), c.opcdefault and direction = 0
            from columns join pg_opclass own on own.oid = class, lateral (
                select b.oid, b.opcdefault from pg_opclass b join pg_am m on m.oid = b.opcmethod and amname = 'btree'
                where b.oid = own.oid or b.opcdefault and (b.opcintype = own.opcintype or b.opcintype in (
                    select casttarget from pg_cast where castsource = own.opcintype and castmethod = 'b'))
                order by b.oid = own.oid desc, b.opcintype = own.opcintype desc, b.oid limit 1) c, {baseType}
            where indexrelid = (
                select indexrelid from columns group by indexrelid, indisprimary
                having array_agg(attname) @> ?::text[] and count(*) = ? order by indisprimary desc, indexrelid limit 1)
            order by place""".replace("{baseType}", ColumnReader.BASE_TYPE);

    private static final String PARTS = """
            select '::' || format_type(type, -1) || case when collated = 0 then '' else ' collate ' || collated::regcollation end,
                array(select format('operator(%s.%s)', oprnamespace::regnamespace, oprname)
                      from pg_amop join pg_operator o on o.oid = amopopr
                      where amopfamily = opcfamily and amoplefttype = opcintype and amoprighttype = opcintype order by amopstrategy),
                split_part(rule, '/', 4)::int
            from unnest(?::text[]) with ordinality r (rule, place),
                lateral (select split_part(rule, '/', 1)::oid, split_part(rule, '/', 2)::oid, split_part(rule, '/', 3)::oid) k (type, collated, class)
                join pg_opclass c on c.oid = class
            order by place""";

    /** One key column: the cast to its type and collation, and its comparison operators in the index's direction. */
    record Part(String cast, String earlier, String equal, String later, String nulls) {}

    private record Indexed(String column, String rule, boolean usual) {}

    /** Empty for a table with no key. */
    static Optional<KeyOrder> orderOf(Database database, TableShape shape, TableSchema schema) {
        if (schema.keyless()) {
            return Optional.empty();
        }
        String[] names = schema.keySchema().columns().stream().map(Column::name).toArray(String[]::new);
        List<Indexed> columns = database.query(
                INDEX,
                row -> new Indexed(row.getString(1), row.getString(2), row.getBoolean(3)),
                CatalogReader.oidArray(shape.isKeyedByPartitions() ? shape.relations() : Stream.of(shape.oid())),
                names,
                names.length);
        if (columns.size() != names.length) {
            throw new RetryableException("The index of the key of " + schema.table() + " is gone.");
        }
        boolean plain = columns.stream()
                .allMatch(each -> each.usual()
                        && ValueOrder.isKnown(schema.columns()
                                .get(schema.indexOf(each.column()))
                                .type()
                                .kind()));
        return Optional.of(KeyOrder.of(
                schema,
                columns.stream().map(Indexed::column).toList(),
                columns.stream().map(Indexed::rule).collect(Collectors.joining(",", plain ? PLAIN : "", ""))));
    }

    static SortKey of(Database database, KeyOrder order) {
        return new SortKey(
                order,
                database.query(
                        PARTS,
                        row -> {
                            String[] operators = (String[]) row.getArray(2).getArray();
                            boolean descends = (row.getInt(3) & DESCENDING) != 0;
                            return new Part(
                                    row.getString(1),
                                    operators[descends ? 4 : 0],
                                    operators[2],
                                    operators[descends ? 0 : 4],
                                    (row.getInt(3) & NULLS_FIRST) != 0 ? " nulls first" : " nulls last");
                        },
                        (Object) order.rules().replace(PLAIN, "").split(",")));
    }

    static boolean isPlain(KeyOrder order) {
        return order.rules().startsWith(PLAIN);
    }

    /** For a key that {@linkplain #isPlain is plain}. */
    static int compare(Row one, Row other) {
        int order = 0;
        for (int index = 0; order == 0 && index < one.schema().columns().size(); index++) {
            order = ValueOrder.compare(
                    requireNonNull(one.cell(index).value()),
                    requireNonNull(other.cell(index).value()));
        }
        return order;
    }

    String orderBy() {
        return sorted(this::column);
    }

    /** Conditions for the rows after a key. Each selects one range of the index, and they are in index order. */
    List<String> after(Row key) {
        List<String> stretches = new ArrayList<>();
        for (int index = parts.size() - 1; index >= 0; index--) {
            stretches.add(equalBefore(index, key) + " and "
                    + comparison(index, parts.get(index).later(), key));
        }
        return stretches;
    }

    String anyOf(List<Row> keys) {
        return keys.stream().map(key -> equalBefore(parts.size(), key)).collect(Collectors.joining(" or ", "(", ")"));
    }

    /** Has the server sort the keys together with the limit, which comes last among its equals. */
    BitSet atOrBefore(Database database, List<Row> keys, Row limit) {
        Object[] columns = new Object[parts.size()];
        Arrays.setAll(
                columns,
                index -> Stream.concat(keys.stream(), Stream.of(limit))
                        .map(key -> Literals.text(key.cell(index)))
                        .toArray(String[]::new));
        BitSet reached = new BitSet();
        database
                .query(
                        "select place - 1 from unnest(" + each(index -> "?::text[]") + ") with ordinality k ("
                                + each(index -> "c" + index) + ", place) order by " + sorted(index -> "c" + index)
                                + ", place",
                        row -> row.getInt(1),
                        columns)
                .stream()
                .takeWhile(place -> place < keys.size())
                .forEach(reached::set);
        return reached;
    }

    private String equalBefore(int end, Row key) {
        return IntStream.range(0, end)
                .mapToObj(index -> " and " + comparison(index, parts.get(index).equal(), key))
                .collect(Collectors.joining("", "true", ""));
    }

    private String comparison(int index, String operator, Row key) {
        String cast = parts.get(index).cast();
        return "(" + column(index) + cast + ") " + operator + " (" + Literals.quoted(key.cell(index)) + cast + ")";
    }

    private String sorted(IntFunction<String> name) {
        return each(index -> name.apply(index) + parts.get(index).cast() + " using "
                + parts.get(index).earlier() + parts.get(index).nulls());
    }

    private String column(int index) {
        return Database.quote(order.key().columns().get(index).name());
    }

    private String each(IntFunction<String> item) {
        return IntStream.range(0, parts.size()).mapToObj(item).collect(Collectors.joining(", "));
    }
}
