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

/**
 * Joins the delete and the insert that the server sends for an update which moves a row to another partition. In a table
 * of events, that insert would be taken for a new event. The stream does not mark such a pair, so it is known by its key.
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

    /** Holds a delete until the next change shows what it was. */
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

    /** Before any other change, and at the end of a transaction. */
    void flush(ChangeWriter out) {
        Row before = deleted;
        deleted = null;
        inserted = null;
        if (before != null) {
            out.delete(before);
        }
    }

    /**
     * The key stays, apart from the columns that choose the partition. A service that deletes each event as soon as it has
     * inserted it can give two partitions' events one number, so there the whole rows have to agree.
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
        Row whole = inserted;
        return whole == null
                || !whole.schema().equals(schema)
                || !agree(whole, before, key)
                || agree(
                        whole,
                        after,
                        all.stream().filter(name -> !choosing.contains(name)).toList());
    }

    private static boolean agree(Row one, Row other, List<String> columns) {
        return columns.stream().allMatch(name -> one.cell(name).sameAs(other.cell(name)));
    }
}
