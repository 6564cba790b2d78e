package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Everything about a table that decides whether its logged changes still add up to its rows.
 *
 * @param membership changes whenever the way in which the publication includes the table does; empty if the table is
 *     not published
 * @param filenode changes when the table is rewritten or truncated
 * @param lastNumber the highest column number ever assigned
 * @param keyOid the oid of the primary key constraint, which reveals a key that was dropped and recreated
 * @param identity the columns that the server sends of an old row, unless it sends whole rows
 * @param partitions its partitions at any depth, by their oids
 */
record TableShape(
        long oid,
        TableName name,
        boolean partitioned,
        String membership,
        long filenode,
        int lastNumber,
        List<Attribute> columns,
        List<Integer> key,
        long keyOid,
        boolean deferrableKey,
        boolean wholeRows,
        List<Integer> identity,
        Map<Long, Partition> partitions) {
    /**
     * One partition.
     *
     * @param token changes when it is attached again or rewritten
     * @param bounds with column numbers as ids; the whole table if the bounds cannot be expressed
     */
    record Partition(String token, Bounds bounds) {}

    /** Higher than any column number that the server assigns. */
    static final int FIRST_DOUBTFUL_NUMBER = 2000;

    /** Stands for a table that no longer exists, and equals none that ever will. */
    static TableShape gone(TableName name) {
        return new TableShape(0, name, false, "", 0, 0, List.of(), List.of(), 0, false, true, List.of(), Map.of());
    }

    /** Its own oid and those of its partitions. */
    Stream<Long> relations() {
        return Stream.concat(Stream.of(oid), partitions.keySet().stream());
    }

    Optional<Attribute> column(int number) {
        return columns.stream().filter(column -> column.number() == number).findFirst();
    }

    Optional<Attribute> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }

    List<String> names(List<Integer> numbers) {
        return numbers.stream()
                .flatMap(number -> column(number).stream())
                .map(Attribute::name)
                .toList();
    }

    /**
     * Whether the table has no key of its own, and uses the key that its partitions share. Two partitions may hold the
     * same key value.
     */
    boolean isKeyedByPartitions() {
        return partitioned && key.isEmpty() && deferrableKey;
    }

    /** Whether the server can identify the row of an update or a delete. */
    boolean isIdentified() {
        return wholeRows || !identity.isEmpty();
    }

    boolean sendsAll(List<Integer> numbers) {
        return numbers.stream()
                .allMatch(number -> column(number).filter(Attribute::sent).isPresent());
    }

    TableShape with(List<Attribute> newColumns, boolean whole, List<Integer> newIdentity) {
        int last = newColumns.stream().mapToInt(Attribute::number).reduce(lastNumber, Math::max);
        return new TableShape(
                oid,
                name,
                partitioned,
                membership,
                filenode,
                last,
                newColumns,
                key,
                keyOid,
                deferrableKey,
                whole,
                newIdentity,
                partitions);
    }

    /**
     * Takes the key of {@code later} if old rows contain all its columns, as they do once it has replaced the current
     * key.
     */
    TableShape keyedAs(TableShape later) {
        return !sendsAll(later.key) || !(wholeRows || identity.containsAll(later.key))
                ? this
                : new TableShape(
                        oid,
                        name,
                        partitioned,
                        membership,
                        filenode,
                        lastNumber,
                        columns,
                        later.key,
                        later.keyOid,
                        deferrableKey,
                        wholeRows,
                        identity,
                        partitions);
    }

    /** A column's id is its number plus the offset. */
    TableSchema schema(int idOffset) {
        TableSchema.Builder schema = TableSchema.builder(name)
                .columns(columns.stream()
                        .map(column -> column.toColumn(
                                column.number() < FIRST_DOUBTFUL_NUMBER ? idOffset + column.number() : Column.IN_DOUBT))
                        .toList());
        if (sendsAll(key)) {
            schema.key(names(key));
        }
        if (deferrableKey) {
            schema.deferrableKey();
        }
        return wholeRows
                ? schema.build()
                : schema.identity(
                                names(identity),
                                partitioned ? TableCheck.sendWholeRowsOfTree(name) : TableCheck.sendWholeRows(name))
                        .build();
    }
}
