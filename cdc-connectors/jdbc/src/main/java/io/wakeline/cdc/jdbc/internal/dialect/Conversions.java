package io.wakeline.cdc.jdbc.internal.dialect;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import java.nio.ByteBuffer;
import java.util.UUID;

/** Lossless conversions to a column of another kind: 16 bytes to a UUID, and text to UTF-8 bytes. */
public final class Conversions {

    public static final int UUID_BYTES = 16;

    private static final TableSchema AS_UUID = TableSchema.builder("converted.value")
            .column("value", ValueKind.UUID)
            .build();
    private static final TableSchema AS_BYTES = TableSchema.builder("converted.value")
            .column("value", ValueKind.BYTES)
            .build();

    private Conversions() {}

    public static boolean isBinaryUuid(ColumnType source, ColumnType target) {
        return source.kind() == ValueKind.BYTES && target.sourceName().equals("uuid");
    }

    public static boolean isTextAsBytes(ColumnType source, ColumnType target) {
        return source.kind() == ValueKind.TEXT && target.sourceName().equals("bytea");
    }

    /** The cell that is written in place of this one. */
    public static Cell apply(Cell cell, TargetColumn target) {
        if (target.type().kind() != ValueKind.OTHER || !cell.hasValue()) {
            return cell;
        } else if (isBinaryUuid(cell.column().type(), target.type()) && cell.byteLength() == UUID_BYTES) {
            ByteBuffer bytes = ByteBuffer.wrap(cell.asBytes());
            return Row.of(AS_UUID, new UUID(bytes.getLong(), bytes.getLong())).cell(0);
        }
        return isTextAsBytes(cell.column().type(), target.type())
                ? Row.of(AS_BYTES, (Object) cell.asBytes()).cell(0)
                : cell;
    }
}
