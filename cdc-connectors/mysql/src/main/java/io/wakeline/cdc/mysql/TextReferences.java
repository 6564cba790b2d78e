package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Says whether consumers can repeat a cascade by a foreign key of text. They compare texts by their bytes, at most
 * ignoring case and trailing spaces. A collation agrees with that only for printable ASCII, and not every one even there.
 */
final class TextReferences {
    /** What a child's rows hold in the columns of its foreign keys. */
    enum Held {
        /** Texts that only the server can compare, or rows of which that is not known. */
        ANY_TEXT,
        /** The table has never been read. */
        UNREAD,
        ONLY_ASCII;

        private static final List<Held> STORED = List.of(ANY_TEXT, UNREAD, ONLY_ASCII);

        static Held ofStored(int number) {
            return STORED.get(number);
        }

        int stored() {
            return STORED.indexOf(this);
        }
    }

    /** Every one or two printable characters. A collation may have a rule for a pair, such as ch. */
    private static final String PROBES = IntStream.rangeClosed(' ', '~')
            .mapToObj(code -> "select " + code + " n")
            .collect(Collectors.joining(
                    " union all ",
                    "with c as (",
                    "), t as (select concat(char(a.n using ascii), 'x') s from c a"
                            + " union all select concat(char(a.n, b.n using ascii), 'x') from c a, c b) "));

    private final Server server;
    private final Map<String, Boolean> regular = new HashMap<>();

    TextReferences(Server server) {
        this.server = server;
    }

    /** The places of a child's columns that refer to a parent by a text that consumers may compare differently. */
    static int[] columnsOf(TableSpec child) {
        return IntStream.range(0, child.columns().size())
                .filter(index -> {
                    ColumnSpec column = child.columns().get(index);
                    return isCollated(column)
                            && child.cascades().stream()
                                    .anyMatch(cascade -> cascade.columns()
                                            .contains(column.column().id()));
                })
                .toArray();
    }

    static boolean areAscii(Row row, int[] columns) {
        for (int index : columns) {
            if (row.cell(index).hasValue()
                    && !Cascade.Match.isPlain(row.cell(index).asText())) {
                return false;
            }
        }
        return true;
    }

    /** The same for a row whose columns may be in other places than the definition has them. */
    static boolean areAscii(Row row, TableSpec child) {
        return areAscii(
                row,
                IntStream.of(columnsOf(child))
                        .mapToObj(index -> child.columns().get(index).name()));
    }

    /** Whether an update of a parent gives its children a text that is not ASCII. */
    static boolean bringsOtherThanAscii(Row before, Row after, CascadeGraph graph) {
        return !areAscii(after, graph.setOffBy(before, after).flatMap(edge -> edge.cascade().parentColumns().stream()));
    }

    private static boolean areAscii(Row row, Stream<String> columns) {
        return columns.flatMap(name -> row.schema().find(name).stream())
                .map(column -> row.cell(column.name()))
                .allMatch(cell ->
                        cell.kind() != ValueKind.TEXT || !cell.hasValue() || Cascade.Match.isPlain(cell.asText()));
    }

    /** The logger itself doubts a cascade from a parent's text that is not ASCII, if the collation ignores case. */
    boolean canBeRepeated(KnownTables.Known child, Cascade cascade, Row deletedOrUpdated) {
        List<ColumnSpec> texts = child.spec().columns().stream()
                .filter(column -> isCollated(column)
                        && cascade.columns().contains(column.column().id()))
                .toList();
        boolean fromAscii = cascade.parent().equals(deletedOrUpdated.schema().table())
                && areAscii(deletedOrUpdated, cascade.parentColumns().stream());
        return texts.stream()
                .allMatch(column -> child.references() == Held.ONLY_ASCII
                        && (fromAscii || column.collation().endsWith("_ci"))
                        && isRegular(column));
    }

    /** A binary collation is no help where two codes are one character, as in cp932. */
    private static boolean isCollated(ColumnSpec column) {
        DataType type = column.type();
        return type.holdsText()
                && !type.charset().equals(Charsets.BINARY)
                && !(column.collation().endsWith("_bin") && KeyLiterals.isReversible(type.charset()));
    }

    /** Whether the server takes just those ASCII texts for equal that a consumer does. In Turkish, I is not the capital of i. */
    private boolean isRegular(ColumnSpec column) {
        return !column.collation().isEmpty()
                && regular.computeIfAbsent(column.collation(), collation -> {
                    String ofServer = "convert(s using "
                            + Literals.name(column.type().charset()) + ") collate " + Literals.name(collation);
                    String ours = collation.endsWith("_ci") ? "hex(lower(s))" : "hex(s)";
                    List<String> classes = server.link()
                            .rows(PROBES + "select count(distinct " + ofServer + "), count(distinct " + ours
                                    + "), count(distinct " + ofServer + ", " + ours + ") from t")
                            .get(0);
                    return Set.copyOf(classes).size() == 1;
                });
    }
}
