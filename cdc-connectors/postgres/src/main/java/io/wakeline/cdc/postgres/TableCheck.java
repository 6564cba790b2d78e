package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Problem;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds why a table cannot be captured safely or completely, and the SQL that fixes it. */
final class TableCheck {
    private static final Pattern PLAIN = Pattern.compile("[a-z_][a-z0-9_]*");
    private static final int MAX_LISTED = 20;

    private final CatalogTable table;
    private final TableShape shape;
    private final List<String> listed;
    private final List<Problem> problems = new ArrayList<>();

    /** {@code columnList} comes from the table's registration. */
    TableCheck(CatalogTable table, List<String> columnList) {
        this.table = table;
        this.shape = table.shape();
        this.listed = columnList;
    }

    /** SQL that sets REPLICA IDENTITY FULL on a table and on whatever partitions it has when the SQL runs. */
    static String sendWholeRowsOfTree(TableName table) {
        String body =
                "DECLARE p regclass; BEGIN FOR p IN SELECT relid FROM pg_partition_tree(" + Database.literal(sql(table))
                        + ") LOOP EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', p); END LOOP; END";
        return "DO " + (body.contains("$") ? Database.literal(body) : "$$" + body + "$$");
    }

    static String sendWholeRows(TableName table) {
        return "ALTER TABLE " + sql(table) + " REPLICA IDENTITY FULL";
    }

    /**
     * Replica identity problems, which keep the server from sending the table's updates and deletes. Publishing the
     * table would make those statements fail.
     */
    List<Problem> lackOfIdentity(int version) {
        identity(version);
        identityOfPartitions();
        return take();
    }

    /** All other reasons not to capture it. */
    List<Problem> refusals(Publication publication, Publication.Facts facts, Database database) {
        unloggedPartitions();
        privileges(publication);
        membership(publication, facts);
        if (Money.isMisprinted(database.moneyDigits())) {
            columnsWith("money")
                    .filter(column -> Money.parserOf(column.type()).isEmpty())
                    .forEach(
                            column -> add(
                                    "has money inside the type of column " + column.name()
                                            + ", which cannot be read exactly in a currency without two decimals. Leave it out with a column list"));
        }
        return take();
    }

    private List<Problem> take() {
        List<Problem> found = List.copyOf(problems);
        problems.clear();
        return found;
    }

    /**
     * Reports inheriting tables that are not captured. A query of the parent shows their rows, but their changes arrive
     * under their own names.
     */
    Optional<Problem> heirs(Predicate<TableName> accountedFor) {
        List<TableName> heirs =
                table.heirs().stream().filter(accountedFor.negate()).toList();
        String names = heirs.stream().limit(MAX_LISTED).map(TableName::toString).collect(Collectors.joining(", "))
                + (heirs.size() > MAX_LISTED ? " and " + (heirs.size() - MAX_LISTED) + " more" : "");
        return heirs.stream()
                .findFirst()
                .map(first -> Problem.of("Table " + shape.name()
                        + " has rows in tables that inherit from it and are not captured: " + names
                        + ". Register them too, and they arrive under their own names; an unlogged one needs SET LOGGED first. To go on without their rows, add "
                        + Remedies.exclude(heirs)));
    }

    Optional<Problem> largeObjects(BooleanSupplier anyExist) {
        return Optional.of(columnsWith("oid").map(Attribute::name).collect(Collectors.joining(", ")))
                .filter(names -> !names.isEmpty() && anyExist.getAsBoolean())
                .map(names -> Problem.of("Table " + shape.name() + " may refer to large objects in column " + names
                        + ", and the server does not send those. To capture only their numbers, give the source "
                        + Remedies.either("skipLargeObjects: true", ".skipLargeObjects()")));
    }

    private Stream<Attribute> columnsWith(String builtIn) {
        return shape.columns().stream()
                .filter(column -> table.builtInsOf(column).contains(builtIn))
                .filter(column -> listed.isEmpty() || listed.stream().anyMatch(column.name()::equalsIgnoreCase));
    }

    private void identity(int version) {
        if (!shape.isIdentified()) {
            String lack = shape.key().isEmpty()
                    ? "has no primary key"
                    : shape.deferrableKey() ? "has a deferrable primary key" : "has no replica identity";
            identify(lack + ", so publishing it would make your own updates fail");
        } else if (!shape.wholeRows() && !shape.sendsAll(shape.identity())) {
            identify("is identified by a generated column, which the server does not send");
        } else if (shape.wholeRows()
                && version >= 18
                && !shape.columns().stream().allMatch(Attribute::sent)) {
            add(
                    "has replica identity FULL and a generated column that is not published, which makes its updates fail. It needs a primary key",
                    "ALTER TABLE " + sql(shape.name()) + " REPLICA IDENTITY DEFAULT");
        }
    }

    /** A new partition inherits a primary key, but no replica identity. */
    private void identify(String finding) {
        String alter = "ALTER TABLE " + sql(shape.name());
        CatalogTable.Index index = table.fitIndex().orElse(null);
        if (index != null && !shape.partitioned()) {
            add(finding, alter + " REPLICA IDENTITY USING INDEX " + index.name());
        } else if (index != null
                && shape.key().isEmpty()
                && table.partitions().stream()
                        .allMatch(partition -> partition.identity().isEmpty())) {
            add(finding, alter + " ADD PRIMARY KEY (" + index.columns() + ")");
        } else {
            Stream<TableName> leaves = table.partitions().stream()
                    .filter(partition -> partition.leaf() && !partition.wholeRows())
                    .map(CatalogTable.Partition::name);
            add(
                    finding
                            + (shape.partitioned()
                                    ? ". For a lasting fix, add a primary key to the table, or the same key to each partition; otherwise each new partition needs this too"
                                    : ""),
                    Stream.concat(Stream.of(shape.name()), leaves)
                            .map(TableCheck::sendWholeRows)
                            .toArray(String[]::new));
        }
    }

    /** The server takes an old row from the partition's identity, and labels it by the root's. */
    private void identityOfPartitions() {
        for (CatalogTable.Partition partition : table.partitions()) {
            boolean covered = !shape.wholeRows() && partition.identity().containsAll(shape.names(shape.identity()));
            if (shape.isIdentified() && partition.leaf() && partition.logged() && !partition.wholeRows() && !covered) {
                add(
                        "has the partition " + partition.name() + ", whose replica identity does not cover the table's",
                        sendWholeRows(partition.name()));
            }
        }
    }

    private void unloggedPartitions() {
        for (CatalogTable.Partition partition : table.partitions()) {
            if (partition.leaf() && !partition.logged()) {
                add(
                        "has the foreign or unlogged partition " + partition.name()
                                + ", whose changes the server does not send. A foreign one has to be detached",
                        "ALTER TABLE " + sql(partition.name()) + " SET LOGGED");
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
            // Changing the owner would lock an ordinary owner out of the table, and granting a superuser's role gives
            // far too much.
            add(
                    "can be published only by its owner, or in an administrator's publication",
                    access.owner().isEmpty()
                            ? "ALTER TABLE " + sql(shape.name()) + " OWNER TO " + role
                            : "GRANT " + access.owner() + " TO " + role);
        }
        if (access.rowSecurity()) {
            add("has row-level security, which would hide rows from a load", "ALTER ROLE " + role + " BYPASSRLS");
        }
    }

    private void membership(Publication publication, Publication.Facts facts) {
        String alter = "ALTER PUBLICATION " + Database.quote(publication.name());
        String add = alter + " ADD TABLE ONLY " + sql(shape.name());
        if (table.access().excepted()) {
            add("is in the EXCEPT list of publication " + publication.name()
                    + ". Take it off that list, or exclude it");
        } else if (!publication.isOwn() && shape.membership().isEmpty()) {
            add("is not in publication " + publication.name(), add);
        }
        if (table.access().filtered()) {
            add(
                    "is published with a row filter or a column list. If others read this publication, make one for Wakeline instead",
                    "BEGIN; " + alter + " DROP TABLE ONLY " + sql(shape.name()) + "; " + add + "; COMMIT");
        }
        if (shape.partitioned() && !facts.viaRoot()) {
            add(
                    "would be published under its partitions' names. If others read this publication, make one for Wakeline instead",
                    alter + " SET (publish_via_partition_root = true)");
        }
    }

    private void add(String finding, String... statements) {
        problems.add(Problem.of("Table " + shape.name() + " " + finding, statements));
    }

    /** After a dot, even a reserved word needs no quotes. */
    private static String sql(TableName table) {
        return (table.schema().equals("public") ? "public" : Database.quote(table.schema())) + "."
                + (PLAIN.matcher(table.name()).matches() ? table.name() : Database.quote(table.name()));
    }
}
