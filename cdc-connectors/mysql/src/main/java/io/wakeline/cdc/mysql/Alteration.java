package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies the clauses of one {@code ALTER TABLE} to a definition, if the effect of each on the rows is known exactly.
 */
final class Alteration {
    /** Options of a table that change no row. */
    private static final String[] OPTIONS = {
        "algorithm",
        "lock",
        "comment",
        "auto_increment",
        "row_format",
        "key_block_size",
        "stats_persistent",
        "stats_auto_recalc",
        "stats_sample_pages"
    };

    private static final String[] INDEXES = {
        "index", "key", "unique", "fulltext", "spatial", "foreign", "check", "constraint"
    };

    private final Tokens tokens;
    private final TableSpec before;
    private final Flavor flavor;
    private final List<ColumnSpec> columns;
    private final List<String> key;
    private final List<Cascade> cascades;
    private final Map<Integer, @Nullable Object> backfills = new HashMap<>();

    /**
     * Every clause uses the column names from before the statement, so two clauses on the same name are not supported.
     */
    private final Set<String> touched = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    private int lastId;
    private String charset;

    /**
     * Parses from after the table's name. Throws {@link Tokens.Inexact} at the first clause that it cannot apply
     * exactly.
     */
    Alteration(Tokens tokens, TableSpec before, Flavor flavor) {
        this.tokens = tokens;
        this.before = before;
        this.flavor = flavor;
        this.columns = new ArrayList<>(before.columns());
        this.key = new ArrayList<>(before.key());
        this.cascades = new ArrayList<>(before.cascades());
        this.lastId = before.lastId();
        this.charset = before.charset();
        while (!tokens.atEnd()) {
            clause();
            tokens.accept(",");
        }
        if (!touched.isEmpty()
                && !(charset.equals(before.charset()) && tokens.query().isUsualDialect())) {
            throw Tokens.notUnderstood();
        }
    }

    TableSpec after() {
        return new TableSpec(
                before.name(), List.copyOf(columns), List.copyOf(key), List.copyOf(cascades), charset, lastId);
    }

    /** The values that existing rows have in the new columns. */
    Row backfill() {
        RowBuilder row = new RowBuilder(after().schema());
        columns.forEach(column ->
                Optional.ofNullable(backfills.get(column.column().id())).ifPresentOrElse(row::add, row::addAbsent));
        return row.build();
    }

    private void clause() {
        if (tokens.accept("add")) {
            add();
        } else if (tokens.accept("drop")) {
            drop();
        } else if (tokens.peek().is("modify") || tokens.peek().is("change")) {
            change();
        } else if (tokens.accept("rename", "column")) {
            ColumnSpec old = existing(tokens.name());
            tokens.expect("to");
            replace(old, old.named(tokens.name()), Optional.empty());
        } else if (tokens.accept("rename", "index")
                || tokens.accept("rename", "key")
                || tokens.accept("alter", "index")
                || tokens.accept("alter", "key")) {
            skipClause();
        } else if (tokens.accept("alter")) {
            // It sets a default for new rows, or hides the column.
            tokens.accept("column");
            tokens.accept("if", "exists");
            String name = tokens.name();
            touch(name);
            boolean sets = tokens.accept("set", "default");
            if (sets || tokens.accept("drop", "default")) {
                Optional<Tokens.Token> given = sets ? ColumnDefault.read(tokens) : Optional.empty();
                columns.replaceAll(column -> column.name().equalsIgnoreCase(name)
                        ? column.withDefault(ColumnDefault.inStatement(given, column.type()))
                        : column);
            }
            skipClause();
        } else if (tokens.acceptAny(OPTIONS) || tokens.accept("wait")) {
            tokens.accept("=");
            tokens.skip();
        } else if (tokens.accept("engine")) {
            tokens.accept("=");
            if (!tokens.word().equals("innodb")) {
                throw new Tokens.Inexact("it was given another engine");
            }
        } else if (tokens.accept("character", "set") || tokens.accept("charset")) {
            tokens.accept("=");
            charset = Charsets.canonical(tokens.word());
        } else if (tokens.accept("collate")) {
            tokens.accept("=");
            String collation = tokens.word();
            charset = collation.startsWith("uca1400") ? charset : Charsets.canonical(collation.replaceFirst("_.*", ""));
        } else if (!tokens.acceptAny("default", "force", "nowait")
                && !tokens.accept("enable", "keys")
                && !tokens.accept("disable", "keys")) {
            throw Tokens.notUnderstood();
        }
    }

    private void add() {
        if (tokens.acceptAny(INDEXES) || tokens.accept("partition")) {
            skipClause();
            return;
        } else if (tokens.peek().is("primary")
                || tokens.peek().is("period")
                || tokens.peek().is("system")) {
            throw Tokens.notUnderstood();
        }
        tokens.accept("column");
        boolean unlessThere = tokens.accept("if", "not", "exists");
        boolean listed = tokens.accept("(");
        do {
            ColumnDefinition added =
                    ColumnDefinition.read(tokens, before.charset(), flavor, ColumnDefinition.Role.OTHER);
            if (!unlessThere || before.find(added.spec().name()).isEmpty()) {
                claim(added.spec().name());
                backfills.put(++lastId, added.backfill());
                place(added.spec().as(lastId, added.spec().column().type()), added.after(), columns.size());
            } else {
                touch(added.spec().name());
            }
        } while (listed && tokens.accept(","));
        if (listed) {
            tokens.expect(")");
        }
    }

    private void drop() {
        if (tokens.accept("foreign", "key") || tokens.accept("constraint")) {
            tokens.accept("if", "exists");
            String name = tokens.name();
            if (name.equalsIgnoreCase("primary")) {
                throw new Tokens.Inexact("its primary key has changed");
            }
            cascades.removeIf(cascade -> cascade.name().equalsIgnoreCase(name));
            return;
        } else if (tokens.acceptAny(INDEXES)) {
            skipClause();
            return;
        } else if (Stream.of("primary", "partition", "system", "period").anyMatch(tokens.peek()::is)) {
            throw Tokens.notUnderstood();
        }
        tokens.accept("column");
        boolean ifThere = tokens.accept("if", "exists");
        String name = tokens.name();
        if (!ifThere || before.find(name).isPresent()) {
            ColumnSpec old = existing(name);
            if (key.contains(old.name())) {
                throw new Tokens.Inexact("its primary key has changed");
            }
            columns.remove(old);
        }
    }

    private void change() {
        boolean renames = tokens.next().is("change");
        tokens.accept("column");
        ColumnSpec old = existing(renames ? tokens.name() : tokens.peek().text());
        ColumnDefinition defined = ColumnDefinition.read(
                tokens,
                before.charset(),
                flavor,
                key.contains(old.name()) ? ColumnDefinition.Role.KEY : ColumnDefinition.Role.OTHER);
        ColumnSpec now = defined.spec().succeeding(old);
        // A non-strict server replaces NULL with zero, and any server may replace it with an AUTO_INCREMENT value or
        // the current time.
        boolean fillsNulls = old.column().nullable()
                && !now.column().nullable()
                && (!tokens.query().isStrict() || now.type().name().equals("timestamp"));
        boolean reorders = key.contains(old.name())
                && now.type().holdsText()
                && !now.type().charset().equals(old.type().charset());
        if ((now.counts() && !old.counts())
                || (old.column().expression() != null)
                || fillsNulls
                || reorders
                || !old.type().widensTo(now.type())
                || !old.column().type().widensTo(now.column().type())) {
            throw new Tokens.Inexact("column " + old.name() + " was changed in a way that may change its values");
        }
        replace(old, now, defined.after());
    }

    private void replace(ColumnSpec old, ColumnSpec now, Optional<String> after) {
        if (before.columns().stream().anyMatch(other -> other.column().mayBeMadeOf(old.column()))) {
            throw new Tokens.Inexact("a generated column depends on its column " + old.name() + ", which was changed");
        }
        if (!now.name().equalsIgnoreCase(old.name())) {
            claim(now.name());
        }
        int index = columns.indexOf(old);
        columns.remove(index);
        place(now, after, index);
        key.replaceAll(name -> name.equals(old.name()) ? now.name() : name);
    }

    private void place(ColumnSpec column, Optional<String> after, int otherwise) {
        columns.add(
                after.map(name -> name.isEmpty()
                                ? 0
                                : columns.indexOf(after().find(name).orElseThrow(Tokens::notUnderstood)) + 1)
                        .orElse(otherwise),
                column);
    }

    private ColumnSpec existing(String name) {
        touch(name);
        return before.find(name).orElseThrow(Tokens::notUnderstood);
    }

    private void claim(String name) {
        touch(name);
        if (before.find(name).isPresent()) {
            throw new Tokens.Inexact("a column has taken the name of another, " + name);
        }
    }

    private void touch(String name) {
        if (!touched.add(name)) {
            throw Tokens.notUnderstood();
        }
    }

    /**
     * Skips a clause, but throws if it changes the primary key or adds a cascading foreign key, whose changes the
     * binlog omits.
     */
    private void skipClause() {
        while (!tokens.atEnd() && !tokens.peek().is(",")) {
            if (tokens.peek().isName() && tokens.peek().text().equalsIgnoreCase("primary")) {
                throw new Tokens.Inexact("its primary key has changed");
            } else if (tokens.accept("cascade") || tokens.accept("set", "null")) {
                throw new Tokens.Inexact("a cascading foreign key was added to it");
            }
            tokens.skip();
        }
    }
}
