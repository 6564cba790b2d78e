package io.wakeline.cdc.logger.internal.rows;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.support.storage.RowKeys;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Derives the logged schema of a table with whole rows, and decides which schema changes the stored rows can follow.
 */
public final class WholeSchemas {
    private WholeSchemas() {}

    /**
     * Returns the schema with whole rows: old rows are complete, the key is the source's row identity, and updates
     * replace a backfill.
     */
    public static TableSchema of(TableSchema filtered) {
        List<String> key = filtered.identity().isEmpty()
                ? filtered.key()
                : filtered.keySchema().columns().stream().map(Column::name).toList();
        return filtered.toBuilder().key(key).identity(List.of(), "").wholeRows().build();
    }

    /** The same columns without the flag, for a table whose rows are no longer kept. */
    public static TableSchema plain(TableSchema whole) {
        TableSchema.Builder plain = TableSchema.builder(whole.table())
                .registration(whole.registration())
                .columns(whole.columns())
                .key(whole.key())
                .formerNames(whole.formerNames())
                .cascades(whole.cascades());
        return (whole.deferrableKey() ? plain.deferrableKey() : plain).build();
    }

    /**
     * Returns {@code now} without the constraints that rows from the earlier schema may violate until they are updated.
     */
    public static TableSchema since(TableSchema earlier, TableSchema now) {
        return now.toBuilder()
                .columns(now.columns().stream()
                        .map(column -> column.with(withId(earlier, column)
                                .map(old -> column.declaration().since(old.declaration()))
                                .orElseGet(column.declaration()::nullable)))
                        .toList())
                .build();
    }

    /** Whether the stored rows can be read under a schema, and are found by the same keys. */
    public static boolean keepsRows(TableSchema before, TableSchema after) {
        return RowKeys.identifying(before).equals(RowKeys.identifying(after))
                && before.deferrableKey() == after.deferrableKey()
                && (RowKeys.hasKey(before)
                        || before.columns().stream()
                                .allMatch(old -> withId(after, old).isPresent()))
                && after.columns().stream()
                        .allMatch(column -> column.id() != Column.IN_DOUBT
                                && withId(before, column)
                                        .filter(old -> !holdsValuesOf(old, column))
                                        .isEmpty());
    }

    /**
     * Like {@link #keepsRows}, for a change that the source cannot verify: in addition, no column may have changed its
     * meaning.
     */
    public static boolean keepsMeaning(TableSchema before, TableSchema after) {
        return keepsRows(before, after)
                && after.columns().stream()
                        .allMatch(column -> withId(before, column)
                                .map(old -> old.type().widensTo(column.type())
                                        && old.declaration().hasTypeOf(column.declaration())
                                        && old.ordering().equals(column.ordering())
                                        && Objects.equals(old.expression(), column.expression()))
                                .orElseGet(() -> column.expression() == null
                                        && before.columns().stream()
                                                .noneMatch(old -> old.name().equals(column.name()))));
    }

    static Optional<Column> withId(TableSchema schema, Column column) {
        return schema.columns().stream()
                .filter(other -> other.id() == column.id())
                .findFirst();
    }

    /** A source-specific type may have been renamed. */
    private static boolean holdsValuesOf(Column old, Column now) {
        return old.sent() == now.sent()
                && keepsLabels(old, now)
                && (old.type().widensTo(now.type())
                        || (old.type().kind() == ValueKind.OTHER && now.type().kind() == ValueKind.OTHER));
    }

    /**
     * A target cannot apply changes from before an enum label was renamed under the declaration from after the rename.
     */
    private static boolean keepsLabels(Column old, Column now) {
        return now.declaration().parts(Declaration.Part.Kind.ENUM).stream()
                .allMatch(type -> old.declaration().needs().stream()
                        .allMatch(earlier ->
                                earlier.id() != type.id() || type.members().containsAll(earlier.members())));
    }
}
