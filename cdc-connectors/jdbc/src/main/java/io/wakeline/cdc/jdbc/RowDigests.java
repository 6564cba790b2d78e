package io.wakeline.cdc.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads one table from both sides, and gives each row as its key and a hash of its values in one common form. */
final class RowDigests {
    interface Visitor {
        /** The sign is 1 for the source and -1 for the target. */
        void visit(String key, long keyHash, long rowHash, int sign);
    }

    private final SourceRows source;
    private final Session session;

    private final TargetTable table;
    private final List<Column> columns;
    private final int[] inSource;
    private final int[] keyColumns;
    private final boolean[] asPrinted;
    private final List<ColumnType> types;
    private final List<UnaryOperator<String>> forms;
    private final MessageDigest digest;

    /** The applied schema has the target's names, and the ids of the logged one. Both must have each of its columns. */
    RowDigests(SourceRows source, Session session, TableSchema logged, TableSchema applied, TargetTable table) {
        this.source = source;
        this.session = session;

        this.table = table;
        List<Integer> ids = logged.columns().stream().map(Column::id).toList();
        columns = applied.columns().stream().filter(column -> !column.derived()).toList();
        inSource = columns.stream().mapToInt(column -> ids.indexOf(column.id())).toArray();
        types = columns.stream().map(this::typeInTarget).toList();
        forms = columns.stream()
                .map(column -> CommonForm.forPair(session.dialect, column.type(), typeInTarget(column)))
                .toList();
        asPrinted = new boolean[columns.size()];
        for (int index = 0; index < asPrinted.length; index++) {
            asPrinted[index] = keepsScale(columns.get(index));
        }
        List<String> key =
                applied.keySchema().columns().stream().map(Column::name).toList();
        keyColumns = IntStream.range(0, columns.size())
                .filter(index -> key.contains(columns.get(index).name())
                        && columns.get(index).sent())
                .toArray();
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** The target comes first, so that it is never ahead of the source. */
    void scan(Visitor visitor) throws SQLException {
        String list = columns.stream().map(this::selected).collect(Collectors.joining(", "));
        try (Statement statement = session.connection().createStatement()) {
            statement.setFetchSize(1000);
            try (ResultSet rows = statement.executeQuery("select " + list + " from " + table.only() + table.name())) {
                while (rows.next()) {
                    String[] values = new String[columns.size()];
                    for (int index = 0; index < values.length; index++) {
                        values[index] = read(rows, index);
                    }
                    visit(values, -1, visitor);
                }
            }
        }
        session.rollback();
        source.scan(row -> visit(valuesOf(row), 1, visitor));
    }

    /** The key of a row of the logged schema. */
    String keyOf(Row row) {
        return keyOf(valuesOf(row));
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

    private String keyOf(String[] values) {
        return IntStream.of(keyColumns)
                .mapToObj(index -> columns.get(index).name() + "=" + values[index])
                .collect(Collectors.joining(", "));
    }

    private void visit(String[] values, int sign, Visitor visitor) {
        String key = keyOf(values);
        visitor.visit(key, hash(key), hash(String.join("\0", values)), sign);
    }

    private long hash(String text) {
        return ByteReader.longAt(digest.digest(text.getBytes(UTF_8)), 0);
    }

    private String[] valuesOf(Row row) {
        String[] values = new String[columns.size()];
        Arrays.setAll(values, index -> {
            Cell cell = row.cell(inSource[index]);
            ValueKind kind = columns.get(index).type().kind();
            try {
                return !cell.hasValue()
                                || (ColumnType.isZeroDate(cell)
                                        && columns.get(index).type().hasZeroDatesAsNull())
                        ? "NULL"
                        : asPrinted[index]
                                ? cell.asText()
                                : common(
                                        index,
                                        kind != cell.kind() || kind == ValueKind.BYTES || kind == ValueKind.TEXT
                                                ? cell.asText()
                                                : session.dialect.text(cell));
            } catch (ValueRefusedException targetCannotHoldIt) {
                return cell.asText();
            }
        });
        return values;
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

    /** A wider column has a float as its digits or as its bits. Any other value there only rounds to it. */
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
