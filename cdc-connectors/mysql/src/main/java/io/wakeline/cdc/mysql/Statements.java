package io.wakeline.cdc.mysql;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reports what each statement in the binary log does to the captured tables. A statement that cannot be parsed makes
 * every table that it may touch stale.
 */
final class Statements {
    /** What a statement can do. Names are as the statement spells them. */
    interface Effects {
        /** {@code clauses} is positioned after the table's name. */
        void alter(TableName table, Tokens clauses);

        void truncate(TableName table);

        void create(TableName table);

        void rename(TableName from, TableName to);

        void doubt(TableName table, String reason);

        void doubtDatabase(String database, String reason);

        /** A write was logged as a statement instead of as rows. These are all the names in it that could be tables. */
        void write(Set<TableName> names);
    }

    /** A CREATE, ALTER or DROP of these changes no row. */
    private static final String[] ROWLESS = {
        "temporary",
        "user",
        "role",
        "view",
        "trigger",
        "procedure",
        "function",
        "aggregate",
        "package",
        "event",
        "sequence",
        "server",
        "definer",
        "algorithm",
        "sql",
        "tablespace",
        "undo",
        "logfile",
        "instance",
        "resource",
        "spatial",
        "unique",
        "fulltext",
        "vector",
        "library"
    };

    private final Tokens tokens;
    private final Effects effects;

    private Statements(Query query, Effects effects) {
        this.tokens = new Tokens(query);
        this.effects = effects;
    }

    static void apply(Query query, Effects effects) {
        try {
            new Statements(query, effects).statement();
        } catch (Tokens.Inexact inexact) {
            namesIn(new Tokens(query)).forEach(table -> effects.doubt(table, String.valueOf(inexact.getMessage())));
        }
    }

    private void statement() {
        if (tokens.accept("set", "statement")) {
            while (!tokens.atEnd() && !tokens.accept("for")) {
                tokens.skip();
            }
        }
        if (tokens.accept("create")) {
            create();
        } else if (tokens.accept("alter")) {
            alter();
        } else if (tokens.accept("drop")) {
            drop();
        } else if (tokens.accept("rename", "table") || tokens.accept("rename", "tables")) {
            rename();
        } else if (tokens.accept("truncate")) {
            tokens.accept("table");
            TableName table = tokens.table();
            if (tokens.query().mayBeOfTemporaryTable()) {
                effects.doubt(table, "it was truncated, or a temporary table of its name was");
            } else {
                effects.truncate(table);
            }
        } else if (tokens.accept("analyze")
                && Stream.of("table", "tables", "local", "no_write_to_binlog").anyMatch(tokens.peek()::is)) {
            return;
        } else if (!tokens.atEnd()
                && !tokens.acceptAny("grant", "revoke", "flush", "optimize", "install", "uninstall")
                && !tokens.accept("rename", "user")
                && !tokens.accept("set", "password")
                && !tokens.accept("set", "default", "role")) {
            effects.write(namesIn(tokens));
        }
    }

    private void create() {
        boolean replaces = tokens.accept("or", "replace");
        if (tokens.accept("table")) {
            boolean unlessThere = tokens.accept("if", "not", "exists");
            TableName table = tokens.table();
            if (unlessThere) {
                effects.create(table);
            } else {
                effects.doubt(table, "another table has taken its name");
            }
        } else if (tokens.acceptAny("database", "schema")) {
            if (replaces) {
                effects.doubtDatabase(tokens.name(), "its database was recreated");
            }
        } else if (!tokens.acceptAny(ROWLESS) && !tokens.accept("index")) {
            throw Tokens.notUnderstood();
        }
    }

    private void alter() {
        tokens.accept("online");
        boolean deletesRows = tokens.accept("ignore");
        if (tokens.accept("table")) {
            tokens.accept("if", "exists");
            TableName table = tokens.table();
            if (deletesRows) {
                effects.doubt(table, "ALTER IGNORE may have deleted rows");
            }
            effects.alter(table, tokens);
            others(table);
        } else if (!tokens.acceptAny(ROWLESS) && !tokens.acceptAny("database", "schema")) {

            throw Tokens.notUnderstood();
        }
    }

    /**
     * Handles the other tables that an ALTER TABLE names: its new name, or a table that is exchanged with a partition.
     */
    private void others(TableName table) {
        Tokens all = new Tokens(tokens.query());
        for (boolean own = true; !all.atEnd(); ) {
            if (all.accept("table")) {
                if (!own) {
                    effects.doubt(all.table(), "it was exchanged with a partition");
                }
                own = false;
            } else if (all.accept("rename")) {
                if (!all.acceptAny("column", "index", "key")) {
                    all.acceptAny("to", "as", "=");
                    effects.rename(table, all.table());
                }
            } else {
                all.skip();
            }
        }
    }

    private void drop() {
        if (tokens.acceptAny("table", "tables")) {
            tokens.accept("if", "exists");
            do {
                effects.doubt(tokens.table(), TableNotice.DROPPED);
            } while (tokens.accept(","));
        } else if (tokens.acceptAny("database", "schema")) {
            tokens.accept("if", "exists");
            effects.doubtDatabase(tokens.name(), TableNotice.DROPPED);
        } else if (tokens.accept("index")) {
            tokens.accept("if", "exists");
            if (tokens.name().equalsIgnoreCase("primary")) {
                throw new Tokens.Inexact("its primary key has changed");
            }
        } else if (!tokens.acceptAny(ROWLESS)) {
            throw Tokens.notUnderstood();
        }
    }

    private void rename() {
        tokens.accept("if", "exists");
        do {
            TableName from = tokens.table();
            while (!tokens.atEnd() && !tokens.accept("to")) {
                tokens.skip();
            }
            effects.rename(from, tokens.table());
        } while (tokens.accept(","));
    }

    /** Treats every name, and every pair of names joined by a dot, as a table name. */
    static Set<TableName> namesIn(Tokens tokens) {
        Set<TableName> names = new HashSet<>();
        String qualifier = tokens.query().database();
        while (tokens.peek().kind() != Tokens.Kind.END) {
            Tokens.Token token = tokens.next();
            if (token.isName()) {
                names.add(new TableName(qualifier, token.text()));
            }
            qualifier = token.isName() && tokens.accept(".")
                    ? token.text()
                    : tokens.query().database();
        }
        return names;
    }
}
