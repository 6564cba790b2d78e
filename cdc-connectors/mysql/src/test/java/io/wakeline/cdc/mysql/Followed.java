package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What the source makes of one statement, for one table. */
final class Followed implements Statements.Effects {
    /** Why the table, or another, would be loaded again. */
    final List<String> doubts = new ArrayList<>();

    TableSpec after;

    /** Null unless an {@code ALTER TABLE} was followed exactly. */
    Row backfill;

    private final Flavor flavor;

    Followed(TableSpec before, Query query, Flavor flavor) {
        this.after = before;
        this.flavor = flavor;
        Statements.apply(query.of(flavor), this);
    }

    boolean isExact() {
        return backfill != null && doubts.isEmpty();
    }

    @Override
    public void alter(TableName table, Tokens clauses) {
        Outline outline = Outline.of(clauses.query());
        try {
            Alteration alteration = new Alteration(clauses, after, flavor);
            backfill = alteration.backfill();
            after = alteration.after();
        } catch (Tokens.Inexact inexact) {
            doubt(table, inexact.getMessage());
            after = outline.rename(after);
        }
    }

    @Override
    public void truncate(TableName table) {}

    @Override
    public void create(TableName table) {}

    @Override
    public void rename(TableName from, TableName to) {
        doubt(from, "renamed");
    }

    @Override
    public void doubt(TableName table, String reason) {
        doubts.add(reason);
    }

    @Override
    public void doubtDatabase(String database, String reason) {
        doubts.add(reason);
    }

    @Override
    public void write(Set<TableName> names) {
        doubts.add("written");
    }
}
