package io.wakeline.cdc.mysql;

import com.google.common.collect.Maps;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.mysql.KnownTables.Known;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each table's definition correct for the stream's position. It applies the statements that it can parse, and
 * checks the result against the catalog whenever the stream catches up with a survey. Any other change makes the table
 * stale.
 */
final class TableTracker {
    static final String DIFFERS_FROM_CATALOG = "its definition in information_schema differs from the binlog's";

    private static final int MOST_ORIGINS = 8;

    /** What a survey found, to be compared once the stream has reached its place. */
    private record Check(Map<TableName, TableSpec> found, Predicate<TableName> covers, long place) {}

    private final Server server;
    private final KnownTables known;
    private final Predicate<TableName> withholds;

    /** The tables that a statement has touched since the last survey began. */
    private final Set<TableName> touched = new HashSet<>();

    private Consumer<TableName> listener = table -> {};
    private Optional<Check> check = Optional.empty();
    private Optional<Set<TableName>> indirect = Optional.empty();
    private Map<TableName, TableSpec> surveyed = Map.of();
    private @Nullable CascadeGraph graph;
    private boolean doubted;
    private long version;

    /** The predicate says whether a table has masks or a column list. */
    TableTracker(Server server, KnownTables known, Predicate<TableName> withholds) {
        this.withholds = withholds;
        this.server = server;
        this.known = known;
    }

    KnownTables known() {
        return known;
    }

    /** A counter that changes whenever a definition does, or becomes trusted or untrusted. */
    long version() {
        return version;
    }

    /** Reports each table that a statement touches, or that is marked stale. */
    void onTouch(Consumer<TableName> action) {
        listener = action;
    }

    /** Whether the last survey may not show the table as the stream has it. */
    boolean isUnsurveyed(TableName table) {
        return touched.contains(table);
    }

    void surveyed(Map<TableName, TableSpec> found, Predicate<TableName> covers, long place) {
        surveyed = found;
        graph = null;
        version++;
        touched.clear();
        indirect = Optional.empty();
        check = Optional.of(new Check(found, covers, place));
    }

    /**
     * Trusts the catalog's definition of a table. The stream is at the point where the catalog was read, or before it
     * if {@code readAfter} has the GTIDs of that point.
     */
    void trust(TableSpec spec, String readAfter) {
        Known before = known.of(spec.name());
        put(new Known(spec, true, readAfter, before.origins(), before.references(), before.cursors()));
    }

    /** Records texts in the foreign keys of a table's rows that are not printable ASCII. It changes no definition. */
    void holds(TableName table, Collection<String> others) {
        if (!others.isEmpty()) {
            known.put(known.of(table).holding(known.of(table).references().with(others)));
        }
    }

    /** Takes over a table that Debezium's connector has logged, if it still has that shape. */
    void takeOver(TableSchema logged, Optional<TableSpec> found, String readAfter, ChangeWriter out) {
        found.ifPresent(spec -> trust(spec, readAfter));
        boolean fits = found.map(TableSpec::schema)
                .filter(now -> now.key().equals(logged.key())
                        && now.columns().size() == logged.columns().size())
                .filter(now -> logged.columns().stream()
                        .allMatch(old -> now.find(old.name())
                                .filter(column -> column.type().equals(old.type())
                                        || old.type().kind() == ValueKind.OTHER)
                                .isPresent()))
                .isPresent();
        if (fits && !found.orElseThrow().cascades().isEmpty()) {
            doubt(logged.table(), "the log lacks the changes that its foreign keys have cascaded so far", out);
        } else if (!fits) {
            doubt(logged.table(), "it was altered, renamed or dropped before the upgrade", out);
        }
    }

    void doubt(TableName table, String reason, ChangeWriter out) {
        touch(table);
        out.stale(table, reason);
        doubted = true;
        if (known.of(table).trusted()) {
            put(known.of(table).doubted());
        }
    }

    /** Whether any table was marked stale since the last call. */
    boolean takeDoubted() {
        boolean any = doubted;
        doubted = false;
        return any;
    }

    /** Uses the catalog's definition as a guess, for a table that is not loaded yet. */
    void expect(TableSpec spec) {
        put(known.of(spec.name()).with(spec).doubted());
    }

    CascadeGraph cascades() {
        graph = graph != null
                ? graph
                : new CascadeGraph(Stream.concat(known.all().stream().map(Known::spec), surveyed.values().stream()));
        return graph;
    }

    /**
     * Whether the table had masks or a column list under a former name, and the logger has not yet accepted it under
     * this one.
     */
    boolean isPrivate(TableName table) {
        return !known.of(table).trusted() && known.of(table).origins().stream().anyMatch(withholds);
    }

    boolean hasCascades(TableName table) {
        return !surveyed.getOrDefault(table, known.of(table).spec()).cascades().isEmpty();
    }

    /** Records whether the user accepts cascades. It applies at once, regardless of the stream's position. */
    void accept(boolean accepted, ChangeWriter out) {
        for (Known table : known.all()) {
            TableSpec now = table.spec()
                    .with(table.spec().cascades().stream()
                            .map(cascade -> cascade.withAcceptance(accepted))
                            .toList());
            if (!now.equals(table.spec())) {
                out.alter(Row.empty(now.schema()));
                put(table.with(now));
            }
        }
    }

    /**
     * Marks stale every table that this table cascades to. Use it when the parent's changes, or their effects, are
     * unknown.
     */
    void doubtCascades(TableName parent, ChangeWriter out) {
        cascades()
                .below(parent)
                .forEach(child -> doubt(child, "the changes that cascaded to it from " + parent + " are unknown", out));
    }

    void doubtAll(String reason, ChangeWriter out) {
        doubtEach(table -> true, reason, out);
    }

    /**
     * Compares definitions with the last survey, between transactions. This finds changes that the binlog omits, and
     * statements that were misparsed.
     */
    void reach(long place, ChangeWriter out) {
        Check due = check.filter(pending -> pending.place() <= place).orElse(null);
        if (due == null) {
            return;
        }
        check = Optional.empty();
        for (Known table : known.all()) {
            TableName name = table.spec().name();
            TableSpec found = due.found().get(name);
            if (!table.trusted() || touched.contains(name) || !due.covers().test(name)) {
                continue;
            }
            if (found == null || !found.hasRowsOf(table.spec())) {
                doubt(name, found == null ? TableNotice.DROPPED : DIFFERS_FROM_CATALOG, out);
            } else {
                TableSpec exact = found.succeeding(table.spec());
                if (!exact.schema().equals(table.spec().schema())) {
                    out.alter(Row.empty(exact.schema()));
                }
                trust(exact, "");
            }
        }
    }

    /** {@code begin} is run to begin the transaction if a change has to be written. */
    void apply(Query query, Gtid gtid, Runnable begin, ChangeWriter out) {
        Statements.apply(query.of(server.flavor()), new Effects(gtid, begin, out));
    }

    private void put(Known table) {
        version += table.equals(known.of(table.spec().name())) ? 0 : 1;
        known.put(table);
        graph = null;
    }

    private void touch(TableName table) {
        touched.add(table);
        listener.accept(table);
    }

    private void doubtEach(Predicate<TableName> which, String reason, ChangeWriter out) {
        known.all().stream()
                .map(table -> table.spec().name())
                .filter(which)
                .forEach(table -> doubt(table, reason, out));
    }

    private final class Effects implements Statements.Effects {
        private final Gtid gtid;
        private final Runnable begin;
        private final ChangeWriter out;

        Effects(Gtid gtid, Runnable begin, ChangeWriter out) {
            this.gtid = gtid;
            this.begin = begin;
            this.out = out;
        }

        @Override
        public void alter(TableName spelled, Tokens clauses) {
            Known table = known.of(resolve(spelled));
            TableName name = table.spec().name();
            touch(name);
            Outline outline = Outline.of(clauses.query());
            if (outline.cascades()
                    || cascades()
                            .refersTo(
                                    name,
                                    Maps.filterEntries(
                                                    outline.renames(),
                                                    rename -> !rename.getKey().equalsIgnoreCase(rename.getValue()))
                                            .keySet())) {
                doubtCascades(name, out);
            }
            try {
                if (!known.of(name).trusted() || clauses.query().mayBeOfTemporaryTable()) {
                    throw Tokens.notUnderstood();
                } else {
                    Alteration alteration = new Alteration(clauses, table.spec(), server.flavor());
                    if (!table.readAfter().isEmpty()
                            && server.parse(table.readAfter()).contains(gtid)) {
                        throw new Tokens.Inexact("it was altered while its capture began");
                    } else if (!alteration.after().schema().equals(table.spec().schema())) {
                        begin.run();
                        out.alter(alteration.backfill());
                    }
                    put(table.with(alteration.after()));
                }
            } catch (Tokens.Inexact inexact) {
                doubt(name, String.valueOf(inexact.getMessage()));
                if (!table.spec().columns().isEmpty()) {
                    put(known.of(name).with(outline.rename(table.spec())));
                }
            }
        }

        @Override
        public void truncate(TableName spelled) {
            TableSpec table = known.of(resolve(spelled)).spec();
            listener.accept(table.name());
            if (!table.columns().isEmpty()) {
                begin.run();
                out.truncate(table.schema());
            }
        }

        @Override
        public void create(TableName spelled) {
            if (!known.of(resolve(spelled)).trusted()) {
                touch(resolve(spelled));
            }
        }

        /**
         * Records former names, because the logger must know if a mask or a column list applied to the rows under one.
         */
        @Override
        public void rename(TableName from, TableName to) {
            Known source = known.of(resolve(from));
            List<TableName> origins = new ArrayList<>(source.origins());
            if (!source.spec().columns().isEmpty()) {
                origins.add(source.spec().name());
            }
            doubt(from, TableNotice.DROPPED);
            doubtCascades(resolve(from), out);
            doubt(to, "another table has taken its name");
            Known target = known.of(resolve(to));
            if (!origins.equals(target.origins())) {
                put(new Known(
                        target.spec(),
                        false,
                        "",
                        origins.subList(Math.max(0, origins.size() - MOST_ORIGINS), origins.size()),
                        TextReferences.Held.UNREAD,
                        List.of()));
            }
        }

        @Override
        public void doubt(TableName spelled, String reason) {
            TableTracker.this.doubt(resolve(spelled), reason, out);
        }

        @Override
        public void doubtDatabase(String database, String reason) {
            doubtEach(
                    table -> server.ignoresCaseOfTables()
                            ? table.schema().equalsIgnoreCase(database)
                            : table.schema().equals(database),
                    reason,
                    out);
        }

        @Override
        public void write(Set<TableName> names) {
            String reason =
                    "a session has logged a statement in place of its rows. Let no session set its own binlog_format";

            if (names.stream().anyMatch(this::mayReachOthers)) {
                doubtAll(
                        reason
                                + (server.showsTriggers()
                                        ? ""
                                        : ", or grant the user TRIGGER ON *.*, so that only the tables that it can reach are loaded"),
                        out);
            } else {
                names.forEach(name -> doubtCascades(resolve(name), out));
                names.stream()
                        .map(this::resolve)
                        .filter(name -> !known.of(name).spec().columns().isEmpty())
                        .forEach(name -> doubt(name, reason));
            }
        }

        /**
         * A read-only user cannot see triggers. Then only a database with no captured table is assumed to have none.
         */
        private boolean mayReachOthers(TableName name) {
            indirect = indirect.or(() -> Optional.of(new CatalogReader(server.link()).indirect()));
            return indirect.orElseThrow().stream()
                            .anyMatch(other -> other.toString().equalsIgnoreCase(name.toString()))
                    || (!server.showsTriggers()
                            && known.all().stream()
                                    .anyMatch(table ->
                                            table.spec().name().schema().equalsIgnoreCase(name.schema())));
        }

        private TableName resolve(TableName spelled) {
            return !server.ignoresCaseOfTables()
                    ? spelled
                    : known.all().stream()
                            .map(table -> table.spec().name())
                            .filter(name -> name.toString().equalsIgnoreCase(spelled.toString()))
                            .findFirst()
                            .orElse(spelled);
        }
    }
}
