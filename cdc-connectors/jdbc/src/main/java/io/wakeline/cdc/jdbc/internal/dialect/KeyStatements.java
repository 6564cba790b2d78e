package io.wakeline.cdc.jdbc.internal.dialect;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.postgres.PostgresDialect;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.Inventory;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Writes the statement that creates one index or foreign key, for a cutover to print. */
public record KeyStatements(Dialect dialect, Inventory.Key key, TargetTable table) {

    /** A text of so many characters always fits an entry of PostgreSQL's B-tree. */
    private static final int WHOLE_TEXT = 600;

    /** Four such prefixes fit InnoDB's limit on a key. */
    private static final int PREFIX = 191;

    /** Adds the table's name to an index's name, which in PostgreSQL must be unique within the schema. */
    public static String nameInPostgres(Inventory.Key key) {
        return PostgresDialect.shortened(
                key.kind() == Inventory.Key.Kind.FOREIGN
                        ? key.name()
                        : key.table().name() + "_" + key.name() + "_idx");
    }

    public Optional<String> forPostgres() {
        return switch (key.kind()) {
            case FOREIGN -> Optional.of(foreignKey(nameInPostgres(key)));
            case UNIQUE, INDEX ->
                Optional.of(index(nameInPostgres(key), part -> {
                    ColumnType type = typeOf(part);
                    boolean isShort =
                            type.kind() == ValueKind.TEXT && type.precision() > 0 && type.precision() <= WHOLE_TEXT;
                    boolean hasPrefixes =
                            type.kind() == ValueKind.TEXT || type.sourceName().matches("text|bytea");
                    return part.prefix() == 0 || !hasPrefixes || (isShort && key.kind() == Inventory.Key.Kind.INDEX)
                            ? dialect.quote(part.column())
                            : "substr(" + dialect.quote(part.column()) + ", 1, " + part.prefix() + ")";
                }));
            case FULLTEXT, SPATIAL -> Optional.empty();
        };
    }

    public Optional<String> forMariaDb() {
        return switch (key.kind()) {
            case FOREIGN -> Optional.of(foreignKey(key.name()));
            case UNIQUE, INDEX ->
                Optional.of(index(key.name().equals("PRIMARY") ? "primary_key" : key.name(), part -> {
                    boolean isLong = typeOf(part).sourceName().matches("\\w*(text|blob)");
                    int prefix = part.prefix() > 0 ? part.prefix() : isLong ? PREFIX : 0;
                    return dialect.quote(part.column()) + (prefix > 0 ? "(" + prefix + ")" : "");
                }));
            case FULLTEXT, SPATIAL ->
                key.kind() == Inventory.Key.Kind.SPATIAL
                                && typeOf(key.parts().get(0)).sourceName().endsWith("blob")
                        ? Optional.empty()
                        : Optional.of(index(key.name(), part -> dialect.quote(part.column())));
        };
    }

    private String index(String name, Function<Inventory.Key.Part, String> spelling) {
        return "CREATE " + (key.kind() == Inventory.Key.Kind.INDEX ? "" : key.kind() + " ") + "INDEX "
                + dialect.quote(name) + " ON " + table.name()
                + key.parts().stream()
                        .map(part -> spelling.apply(part) + (part.descending() ? " DESC" : ""))
                        .collect(Collectors.joining(", ", " (", ")"));
    }

    private String foreignKey(String name) {
        Inventory.Key.Reference parent = key.reference().orElseThrow();
        return "ALTER TABLE " + table.name() + " ADD CONSTRAINT " + dialect.quote(name) + " FOREIGN KEY "
                + list(key.columns())
                + " REFERENCES " + dialect.quote(parent.table()) + " " + list(parent.columns())
                + " ON DELETE " + parent.onDelete() + " ON UPDATE " + parent.onUpdate();
    }

    private ColumnType typeOf(Inventory.Key.Part part) {
        return table.column(part.column()).orElseThrow().type();
    }

    private String list(List<String> columns) {
        return columns.stream().map(dialect::quote).collect(Collectors.joining(", ", "(", ")"));
    }
}
