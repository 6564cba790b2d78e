package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds why a table cannot be captured safely, with the SQL that mends it. */
final class TableCheck {
    private static final Pattern PLAIN = Pattern.compile("[a-z_][a-z0-9_]*");

    private final CatalogTable table;
    private final TableShape shape;
    private final List<String> problems = new ArrayList<>();

    private TableCheck(CatalogTable table) {
        this.table = table;
        this.shape = table.shape();
    }

    static List<String> problems(CatalogTable table, Publication publication, Publication.Facts facts, int version) {
        TableCheck check = new TableCheck(table);
        check.identity(version);
        check.partitions();
        check.privileges(publication);
        check.membership(publication, facts);
        return check.problems;
    }

    static String sendWholeRows(TableName table) {
        return "ALTER TABLE " + sql(table) + " REPLICA IDENTITY FULL";
    }

    private void identity(int version) {
        if (!shape.wholeRows() && shape.identity().isEmpty()) {
            String lack = shape.key().isEmpty()
                    ? "has no primary key"
                    : shape.deferrableKey() ? "has a deferrable primary key" : "has no replica identity";
            add(lack + ", so publishing it would make your own updates fail", sendWholeRows(shape.name()));
        } else if (!shape.wholeRows() && !shape.sendsAll(shape.identity())) {
            add("is identified by a generated column, which the server does not send", sendWholeRows(shape.name()));
        } else if (shape.wholeRows()
                && version >= 18
                && !shape.columns().stream().allMatch(Attribute::sent)) {
            add(
                    "has replica identity FULL and a generated column that is not published, which makes its updates fail",
                    "ALTER TABLE " + sql(shape.name())
                            + " REPLICA IDENTITY DEFAULT; and give it a primary key if it has none");
        }
    }

    /** The server takes an old row from the partition's identity, and labels it by the root's. */
    private void partitions() {
        for (CatalogTable.Partition partition : table.partitions()) {
            boolean covered = !shape.wholeRows()
                    && !shape.identity().isEmpty()
                    && partition.identity().containsAll(shape.names(shape.identity()));
            if (partition.leaf() && !partition.logged()) {
                add(
                        "has the foreign or unlogged partition " + partition.name()
                                + ", whose changes the server does not send",
                        "ALTER TABLE " + sql(partition.name()) + " SET LOGGED; or detach it");
            } else if (partition.leaf() && !partition.wholeRows() && !covered) {
                add(
                        "has the partition " + partition.name() + ", whose replica identity does not cover the table's",
                        sendWholeRows(partition.name()));
            }
        }
    }

    private void privileges(Publication publication) {
        CatalogTable.Access access = table.access();
        String role = access.role();
        if (!access.usesSchema()) {
            add(
                    "is in a schema that role " + role + " may not use",
                    "GRANT USAGE ON SCHEMA " + Database.quote(shape.name().schema()) + " TO " + role);
        }
        if (!access.selects()) {
            add("cannot be read by role " + role, "GRANT SELECT ON " + sql(shape.name()) + " TO " + role);
        }
        if (publication.isOwn() && !access.owns() && shape.membership().isEmpty()) {
            add(
                    "can be published only by its owner",
                    "ALTER TABLE " + sql(shape.name()) + " OWNER TO " + role + "; or grant the owner's role to " + role
                            + ", or use an administrator's publication");
        }
        if (access.rowSecurity()) {
            add("has row-level security, which would hide rows from a load", "ALTER ROLE " + role + " BYPASSRLS");
        }
    }

    private void membership(Publication publication, Publication.Facts facts) {
        String alter = "ALTER PUBLICATION " + Database.quote(publication.name());
        if (!publication.isOwn() && shape.membership().isEmpty()) {
            add("is not in publication " + publication.name(), alter + " ADD TABLE " + sql(shape.name()));
        }
        if (table.access().filtered()) {
            add(
                    "is published with a row filter or a column list",
                    alter + " DROP TABLE " + sql(shape.name()) + "; " + alter + " ADD TABLE " + sql(shape.name()));
        }
        if (shape.partitioned() && !facts.viaRoot()) {
            add("would be published under its partitions' names", alter + " SET (publish_via_partition_root = true)");
        }
    }

    private void add(String finding, String remedy) {
        problems.add("Table " + shape.name() + " " + finding + ". Run: " + remedy);
    }

    /** After a dot, even a reserved word needs no quotes. */
    private static String sql(TableName table) {
        return (table.schema().equals("public") ? "public" : Database.quote(table.schema())) + "."
                + (PLAIN.matcher(table.name()).matches() ? table.name() : Database.quote(table.name()));
    }
}
