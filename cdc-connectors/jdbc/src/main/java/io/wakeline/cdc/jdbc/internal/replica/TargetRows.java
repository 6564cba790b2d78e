package io.wakeline.cdc.jdbc.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.internal.mariadb.MariaDbDialect;
import io.wakeline.cdc.jdbc.internal.postgres.PostgresDialect;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.HashedRows;
import io.wakeline.cdc.spi.ValueRefusedException;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.support.catalog.RowHash;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** A table's rows in the form in which a database's values are compared with a source's. */
final class TargetRows implements CopyReader.Table {
    private final Session session;
    private final PartitionRows selected;
    private final TargetTable table;
    private final List<Column> columns;
    private final boolean[] asPrinted;
    private final List<ColumnType> types;
    private final List<UnaryOperator<String>> forms;

    TargetRows(Session session, List<Column> columns, PartitionRows selected) {
        this.session = session;
        this.selected = selected;
        this.table = selected.table();
        this.columns = columns;
        types = columns.stream().map(this::typeInTarget).toList();
        forms = columns.stream()
                .map(column -> CommonForm.forPair(session.dialect, column.type(), typeInTarget(column)))
                .toList();
        asPrinted = new boolean[columns.size()];
        for (int index = 0; index < asPrinted.length; index++) {
            asPrinted[index] = keepsScale(columns.get(index));
        }
    }

    @Override
    public void scan(Consumer<List<String>> action) {
        scan("1 = 1", action);
    }

    /**
     * Hashes on the server if possible. Money is excluded, since it can print the same in currencies with different
     * decimals.
     */
    @Override
    public Optional<HashedRows<List<String>>> hashed() {
        if (!(session.dialect instanceof PostgresDialect)
                || !selected.parameters().isEmpty()
                || types.stream().anyMatch(type -> type.sourceName().startsWith("money"))) {
            return Optional.empty();
        }
        RowHash hash = RowHash.ofPostgres(columns.stream()
                .map(column -> session.dialect.quote(column.name()))
                .toList());
        return Optional.of(new HashedRows<>() {
            @Override
            public String method() {
                return hash.method();
            }

            @Override
            public Map<Integer, Bucket> buckets() {
                return ReplicaReader.read(session, () -> {
                    session.execute(RowHash.POSTGRES_SETTINGS);
                    return ImmutableMap.copyOf(Sql.query(
                            session.connection(),
                            hash.bucketsIn("(select * from " + table.only() + table.name() + " where "
                                    + selected.condition() + ") selected"),
                            RowHash::bucketOf));
                });
            }

            @Override
            public void scan(BitSet buckets, Consumer<List<String>> rows) {
                TargetRows.this.scan(hash.isIn(buckets), rows);
            }
        });
    }

    private void scan(String condition, Consumer<List<String>> action) {
        String list = columns.stream().map(this::selected).collect(Collectors.joining(", "));
        ReplicaReader.read(session, () -> {
            try (PreparedStatement statement = selected.prepare(session, "select " + list, " and " + condition)) {
                statement.setFetchSize(1000);
                try (ResultSet rows = statement.executeQuery()) {
                    while (rows.next()) {
                        String[] values = new String[columns.size()];
                        for (int index = 0; index < values.length; index++) {
                            values[index] = read(rows, index);
                        }
                        action.accept(Arrays.asList(values));
                    }
                }
            }
            return true;
        });
    }

    @Override
    public String textOf(int index, Cell cell) {
        ValueKind kind = columns.get(index).type().kind();
        if (!cell.hasValue()
                || (ColumnType.isZeroDate(cell) && columns.get(index).type().hasZeroDatesAsNull())) {
            return "NULL";
        }
        try {
            return asPrinted[index]
                    ? cell.asText()
                    : common(
                            index,
                            kind != cell.kind() || kind == ValueKind.BYTES || kind == ValueKind.TEXT
                                    ? cell.asText()
                                    : session.dialect.text(cell));
        } catch (ValueRefusedException targetCannotHoldIt) {
            return cell.asText();
        }
    }

    /** Money is printed by the target's locale, and drivers give a {@code BIT} and a {@code YEAR} in forms of their own. */
    private String selected(Column column) {
        String name = session.dialect.selected(column.name(), column.type().kind());
        String has = typeInTarget(column).sourceName();
        if (session.dialect instanceof MariaDbDialect && has.matches("(bit|year)\\b.*")) {
            return name + " + 0";
        }
        boolean amounts = column.type().kind() != ValueKind.OTHER
                || column.type().sourceName().startsWith("numeric");
        return amounts && has.startsWith("money")
                ? "cast(" + name + " as " + has.replace("money", "numeric") + ")"
                : name;
    }

    private String read(ResultSet rows, int index) throws SQLException {
        ValueKind kind = columns.get(index).type().kind();
        ColumnType source = columns.get(index).type();
        ColumnType target = types.get(index);
        String text = switch (kind) {
            case TEXT ->
                Conversions.isTextAsBytes(source, target)
                        ? Optional.ofNullable(rows.getBytes(index + 1))
                                .map(bytes -> new String(bytes, UTF_8))
                                .orElse("")
                        : rows.getString(index + 1);
            case BYTES ->
                (Conversions.isBinaryUuid(source, target)
                                ? Optional.ofNullable(rows.getString(index + 1))
                                        .map(uuid -> HexFormat.of().parseHex(uuid.replace("-", "")))
                                : Optional.ofNullable(rows.getBytes(index + 1)))
                        .map(Base64.getEncoder()::encodeToString)
                        .orElse("");
            case FLOAT32, FLOAT64 -> Double.toString(rows.getDouble(index + 1));
            default -> rows.getString(index + 1);
        };
        if (rows.wasNull() || text == null) {
            return "NULL";
        }
        return asPrinted[index] || (kind == ValueKind.FLOAT32 && isFinerThanFloat(text, columns.get(index)))
                ? text
                : common(index, text);
    }

    private String common(int index, String text) {
        return CommonForm.of(columns.get(index).type().kind(), forms.get(index).apply(text));
    }

    /**
     * Whether a wider column's value only rounds to a float. A replicated float has either the same digits or the same
     * bits.
     */
    private boolean isFinerThanFloat(String text, Column column) {
        double value = Double.parseDouble(text);
        float nearest = Float.parseFloat(text);
        return value != nearest
                && value != Double.parseDouble(Float.toString(nearest))
                && typeInTarget(column).kind() != ValueKind.FLOAT32;
    }

    /** Where both sides keep each number's own scale, 1.5 is not 1.50. */
    private boolean keepsScale(Column column) {
        return column.type().sourceName().equals("numeric")
                && typeInTarget(column).sourceName().equals("numeric");
    }

    private ColumnType typeInTarget(Column column) {
        return table.column(column.name()).orElseThrow().type();
    }
}
