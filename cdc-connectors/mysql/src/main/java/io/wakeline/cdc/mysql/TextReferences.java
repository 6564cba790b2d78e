package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides whether consumers can reproduce a cascade on a text foreign key. They compare texts by their bytes, at most
 * ignoring case and trailing spaces. Collations agree with that only for printable ASCII, and some not even there.
 */
final class TextReferences {
    /**
     * What a child's rows hold in the columns of its foreign keys.
     *
     * @param others the texts among them that are not printable ASCII. They are row values, so they are never stored
     */
    record Held(Extent extent, Set<String> others) {
        static final Held UNREAD = new Held(Extent.UNREAD, Set.of());
        private static final Held ANY_TEXT = new Held(Extent.ANY_TEXT, Set.of());
        private static final int MOST_OTHERS = 1000;

        enum Extent {
            /** There are too many texts to list, or some rows' texts are unknown. */
            ANY_TEXT,
            /** The table has never been read. */
            UNREAD,
            ASCII_AND_OTHERS
        }

        private static final List<Extent> STORED = List.of(Extent.ANY_TEXT, Extent.UNREAD, Extent.ASCII_AND_OTHERS);

        static Held ofStored(int number) {
            return new Held(STORED.get(number), Set.of());
        }

        int stored() {
            return STORED.indexOf(others.isEmpty() ? extent : Extent.ANY_TEXT);
        }

        Held with(Collection<String> texts) {
            if (extent == Extent.ANY_TEXT || others.containsAll(texts)) {
                return this;
            }
            Set<String> all = Stream.concat(others.stream(), texts.stream()).collect(Collectors.toUnmodifiableSet());
            return all.size() > MOST_OTHERS ? ANY_TEXT : new Held(extent, all);
        }

        /**
         * Merges the texts of a chunk that has been read. Consumers have only the rows that chunks and changes
         * delivered.
         */
        Held afterChunk(Held read) {
            return extent == Extent.ANY_TEXT || read.extent == Extent.ANY_TEXT
                    ? ANY_TEXT
                    : new Held(Extent.ASCII_AND_OTHERS, others).with(read.others);
        }
    }

    /** Every string of one or two printable characters. A collation may have a rule for a pair, such as ch. */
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

    /** The indexes of a child's foreign key columns whose text consumers may compare differently from the server. */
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

    /** The texts in these columns that are not printable ASCII. */
    static List<String> othersIn(Row row, int[] columns) {
        return columns.length == 0 ? List.of() : othersIn(IntStream.of(columns).mapToObj(row::cell));
    }

    /** Like the other overload, but finds the columns by name, since the row may order them differently. */
    static List<String> othersIn(Row row, TableSpec child) {
        return othersIn(cells(
                row,
                IntStream.of(columnsOf(child))
                        .mapToObj(index -> child.columns().get(index).name())));
    }

    /** The texts other than printable ASCII that an update of a parent cascades to its children. */
    static List<String> othersCascaded(Row before, Row after, CascadeGraph graph) {
        return othersIn(cells(
                after, graph.triggeredBy(before, after).flatMap(edge -> edge.cascade().parentColumns().stream())));
    }

    private static List<String> othersIn(Stream<Cell> cells) {
        return texts(cells).filter(text -> !Cascade.Match.isPlain(text)).toList();
    }

    private static Stream<String> texts(Stream<Cell> cells) {
        return cells.filter(cell -> cell.kind() == ValueKind.TEXT && cell.hasValue())
                .map(Cell::asText);
    }

    private static Stream<Cell> cells(Row row, Stream<String> columns) {
        return columns.flatMap(name -> row.schema().find(name).stream()).map(column -> row.cell(column.name()));
    }

    /** The logger itself marks the child stale if the parent's text is not ASCII and the collation ignores case. */
    boolean canBeRepeated(KnownTables.Known child, Cascade cascade, Row deletedOrUpdated) {
        List<ColumnSpec> texts = child.spec().columns().stream()
                .filter(column -> isCollated(column)
                        && cascade.columns().contains(column.column().id()))
                .toList();
        List<String> ofParent =
                texts(cells(deletedOrUpdated, cascade.parentColumns().stream())).toList();
        boolean fromAscii = cascade.parent().equals(deletedOrUpdated.schema().table())
                && ofParent.stream().allMatch(Cascade.Match::isPlain);
        Set<String> others = child.references().others();
        return texts.stream()
                .allMatch(column -> child.references().extent() == Held.Extent.ASCII_AND_OTHERS
                        && isRegular(column)
                        && (fromAscii
                                ? others.isEmpty() || allDiffer(column, ofParent, others)
                                : others.isEmpty() && column.collation().endsWith("_ci")));
    }

    /** Whether the server finds every text in {@code first} different from every text in {@code second}. */
    private boolean allDiffer(ColumnSpec column, List<String> first, Set<String> second) {
        Function<String, String> converted = text -> "convert(" + Literals.text(text) + " using "
                + Literals.name(column.type().charset()) + ")";
        String in = second.stream()
                .map(converted)
                .collect(Collectors.joining(", ", " collate " + Literals.name(column.collation()) + " in (", ")"));
        return KeyLiterals.isReversible(column.type().charset())
                && first.stream()
                        .allMatch(text -> server.link()
                                .text("select " + converted.apply(text) + in)
                                .equals("0"));
    }

    /** A binary collation is no help where two codes are one character, as in cp932. */
    private static boolean isCollated(ColumnSpec column) {
        DataType type = column.type();
        return type.holdsText()
                && !type.charset().equals(Charsets.BINARY)
                && !(column.collation().endsWith("_bin") && KeyLiterals.isReversible(type.charset()));
    }

    /** Whether the server and consumers agree on which ASCII texts are equal. In Turkish, I is not the capital of i. */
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
