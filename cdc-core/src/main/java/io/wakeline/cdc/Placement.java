package io.wakeline.cdc;

import com.google.common.collect.ImmutableMap;
import java.util.List;
import java.util.Map;

/**
 * Where an {@link ExtractionMap} puts a table's rows, and whether it keeps old rows.
 *
 * @param source the table's name at the source. In the schema of a merged table, this is the merged table's own name
 * @param tags the constant columns at the front of the key, with this table's values. In the schema of a merged table,
 *     the values are empty strings
 * @param softDeletes whether a deleted row stays, with the time in {@value #DELETED}
 * @param history whether each version of a row stays, valid from {@value #FROM} to {@value #TO}
 * @param versioned the ids of the columns whose change starts a new version
 * @param withheld the columns that the map leaves out, which even a history must not keep
 */
public record Placement(
        TableName source,
        Map<String, String> tags,
        boolean softDeletes,
        boolean history,
        List<Integer> versioned,
        List<String> withheld) {
    /** The column with the time from which a version is valid. It is the last column of the key. */
    public static final String FROM = "wakeline_from";

    /** The column with the time at which a version was replaced or deleted. It is NULL for the current version. */
    public static final String TO = "wakeline_to";

    /** The column with the time at which a row was deleted. It is NULL while the source has the row. */
    public static final String DELETED = "wakeline_deleted";

    /** Copies the collections, preserving the order of the tags. */
    public Placement {
        tags = ImmutableMap.copyOf(tags);
        versioned = List.copyOf(versioned);
        withheld = List.copyOf(withheld);
    }

    /** Returns the placement of a table that is copied as it is. */
    public static Placement of(TableName source) {
        return new Placement(source, Map.of(), false, false, List.of(), List.of());
    }

    /** Returns whether there are tags, so that other tables may be merged into the same target table. */
    public boolean isTagged() {
        return !tags.isEmpty();
    }

    /** Returns whether the target keeps rows that the source no longer has. */
    public boolean keepsRows() {
        return softDeletes || history;
    }

    /** Whether the copy has exactly this table's rows, so that a load may replace all of it. */
    public boolean isPlain() {
        return !isTagged() && !keepsRows();
    }

    /** Returns bounds for the rows with these tags. The schema must have the tag columns. */
    public Bounds taggedIn(TableSchema schema) {
        return new Bounds(tags.entrySet().stream()
                .<Bounds.Condition>map(tag -> new Bounds.OneOf(schema.column(tag.getKey()), List.of(tag.getValue())))
                .toList());
    }

    /** Returns bounds for the current rows with these tags, leaving out closed versions and soft-deleted rows. */
    public Bounds presentIn(TableSchema schema) {
        return keepsRows()
                ? taggedIn(schema).and(new Bounds(List.of(new Bounds.IsNull(schema.column(history ? TO : DELETED)))))
                : taggedIn(schema);
    }
}
