package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;

/**
 * Joins the delete and the insert that the server sends for an update which moves a row to another partition. In an
 * event table, that insert would be mistaken for a new event. The stream does not mark such a pair, so it is recognized
 * by its key.
 */
final class PartitionMoves {
    /** Columns that a partition's key is made of, or computed from, depend on their own table. */
    private static final String PARTITION_COLUMNS = """
            select attname from pg_partitioned_table
              join pg_depend on classid = 'pg_class'::regclass and objid = partrelid
               and refclassid = classid and refobjid = partrelid and refobjsubid = 0 and deptype = 'i'
              join pg_attribute on attrelid = partrelid and attnum = objsubid
             where partrelid = any (?::oid[])""";

    private final Database database;
    private final Map<TupleReader, Set<String>> partitionColumns = new WeakHashMap<>();
    private @Nullable Row deleted;

    /** The change before that delete, if it was an insert. */
    private @Nullable Row inserted;

    PartitionMoves(Database database) {
        this.database = database;
    }

    /** Holds a delete until the next change shows whether it is part of a move. */
    void delete(Row before, ChangeWriter out) {
        if (deleted != null) {
            flush(out);
        }
        deleted = before;
    }

    void insert(TupleReader table, Row after, ChangeWriter out) {
        Row before = deleted;
        if (before != null && before.schema().equals(after.schema()) && isMove(table, before, after)) {
            deleted = null;
            inserted = null;
            out.update(before, after);
        } else {
            flush(out);
            out.insert(after);
            inserted = after;
        }
    }

    /** Writes the held delete. Call it before any other change, and at the end of a transaction. */
    void flush(ChangeWriter out) {
        Row before = deleted;
        deleted = null;
        inserted = null;
        if (before != null) {
            out.delete(before);
        }
    }

    /**
     * A move keeps the key, apart from the partition columns. Where events of two partitions may share a number, the
     * other columns must match too. That applies to a key such as (tenant, number), and to an event that is deleted
     * right after it is inserted.
     */
    private boolean isMove(TupleReader table, Row before, Row after) {
        Set<String> choosing = partitionColumns.computeIfAbsent(
                table,
                reader -> Set.copyOf(database.query(
                        PARTITION_COLUMNS,
                        row -> row.getString(1),
                        CatalogReader.oidArray(reader.shape().relations()))));
        TableSchema schema = after.schema();
        List<String> all = schema.columns().stream().map(Column::name).toList();
        List<String> key = schema.keyless()
                ? all
                : schema.keySchema().columns().stream().map(Column::name).toList();
        List<String> kept =
                key.stream().filter(name -> !choosing.contains(name)).toList();
        if (kept.isEmpty() || !agree(before, after, kept) || (key.containsAll(choosing) && agree(before, after, key))) {
            return false;
        }
        List<String> others =
                all.stream().filter(name -> !choosing.contains(name)).toList();
        Row whole = inserted;
        if (whole != null && whole.schema().equals(schema) && agree(whole, before, key)) {
            return agree(whole, after, others);
        }
        return !choosing.contains(key.get(0))
                || table.shape().columns().stream().anyMatch(column -> kept.contains(column.name()) && isUnique(column))
                || agree(before, after, others);
    }

    private static boolean isUnique(Attribute column) {
        return column.declaration().counter().isPresent() || column.typeOid() == Oid.UUID;
    }

    private static boolean agree(Row one, Row other, List<String> columns) {
        return columns.stream().allMatch(name -> one.cell(name).sameAs(other.cell(name)));
    }
}
