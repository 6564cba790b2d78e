package io.wakeline.cdc;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.reflect.TypeToken;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Determines, once per schema and Java type, which column fills each part of the type and how. Thread-safe. */
final class RowBinding {
    /** The column index of a part whose column the schema lacks. */
    private static final int NONE = -1;

    private final TableSchema schema;
    private final Class<?> type;
    private final @Nullable JavaShape shape;
    private final List<JavaShape.Part> parts;
    private final int[] columns;
    private final CellReader[] readers;

    RowBinding(TableSchema schema, Class<?> type, @Nullable ObjectMapper mapper) {
        this.schema = schema;
        this.type = type;
        this.shape = Scalars.has(type) ? null : JavaShape.of(type);
        this.parts = shape == null ? List.of(new JavaShape.Part("", type)) : shape.parts();
        this.columns = new int[parts.size()];
        this.readers = new CellReader[parts.size()];
        List<String> problems = new ArrayList<>();
        for (int part = 0; part < columns.length; part++) {
            try {
                columns[part] = shape == null ? onlyColumn() : columnOf(parts.get(part));
                if (columns[part] != NONE) {
                    readers[part] = CellReader.of(
                            schema.columns().get(columns[part]).type(),
                            TypeToken.of(type)
                                    .resolveType(parts.get(part).type())
                                    .getType(),
                            mapper);
                }
            } catch (RowMismatchException unmatched) {
                problems.add(String.valueOf(unmatched.getMessage()));
            } catch (CellReader.Mismatch mismatch) {
                problems.add(explained(part, mismatch));
            }
        }
        if (!problems.isEmpty()) {
            throw new RowMismatchException(String.join("\n", problems));
        }
    }

    Object read(Row row) {
        @Nullable Object[] values = new Object[columns.length];
        int part = 0;
        try {
            for (; part < values.length; part++) {
                values[part] = columns[part] == NONE ? Sent.nothing() : readers[part].read(row.cell(columns[part]));
            }
        } catch (CellReader.Mismatch mismatch) {
            throw new RowMismatchException(explained(part, mismatch));
        }
        if (shape != null) {
            return shape.make(values);
        }
        Object only = values[0];
        if (only == null) {
            throw new RowMismatchException(explained(0, new CellReader.Mismatch("it is NULL. Use a record")));
        }
        return only;
    }

    /** Returns the columns whose cells must be present. */
    List<String> requiredColumns() {
        return IntStream.range(0, columns.length)
                .filter(part -> !Set.of(Sent.class, Cell.class)
                        .contains(TypeToken.of(parts.get(part).type()).getRawType()))
                .mapToObj(part -> schema.columns().get(columns[part]).name())
                .toList();
    }

    private int onlyColumn() {
        if (schema.size() != 1) {
            throw new RowMismatchException("A " + type.getSimpleName()
                    + " needs a row with exactly one column, but this row is from " + schema + ". Use a record");
        }
        return 0;
    }

    private int columnOf(JavaShape.Part part) {
        List<String> names = schema.columns().stream().map(Column::name).toList();
        List<String> matches = names.contains(part.name())
                ? List.of(part.name())
                : names.stream()
                        .filter(name -> Scalars.folded(name).equals(Scalars.folded(part.name())))
                        .toList();
        if (matches.size() == 1) {
            return schema.indexOf(matches.get(0));
        } else if (matches.isEmpty() && TypeToken.of(part.type()).getRawType() == Sent.class) {
            MissingColumn.report(schema, type, part, parts);
            return NONE;
        }
        throw new RowMismatchException(
                matches.isEmpty()
                        ? "Table " + schema.table() + " has no column for " + nameOf(part) + ". It has: "
                                + String.join(", ", names)
                                + ". Check the spelling. If only older rows lack it, declare it as Sent<...>"
                        : "Columns " + String.join(" and ", matches) + " of " + schema.table() + " both match "
                                + nameOf(part) + ". Rename one in a map");
    }

    private String explained(int part, CellReader.Mismatch mismatch) {
        return "Column " + schema.columns().get(columns[part]).name() + " of " + schema.table() + " does not fit "
                + nameOf(parts.get(part)) + ": " + mismatch.getMessage();
    }

    private String nameOf(JavaShape.Part part) {
        return shape == null
                ? type.getSimpleName()
                : type.getSimpleName() + "." + part.name() + " ("
                        + part.type().getTypeName().replaceAll("[\\w.]+[.$]", "") + ")";
    }
}
