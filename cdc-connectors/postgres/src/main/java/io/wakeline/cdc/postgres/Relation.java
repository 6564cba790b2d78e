package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The stream's description of a table, which holds for the changes that follow it. */
record Relation(long oid, TableName name, boolean wholeRows, List<Field> fields) {
    /** A column that is sent. The stream gives no number for it. */
    record Field(boolean identifies, String name, long typeOid, int modifier) {}

    static Relation read(ByteReader in) {
        long oid = Integer.toUnsignedLong(in.readInt());
        TableName name = new TableName(PgOutput.readString(in), PgOutput.readString(in));
        boolean wholeRows = in.readByte() == 'f';
        List<Field> fields = new ArrayList<>();
        for (int left = in.readByte() << 8 | in.readByte(); left > 0; left--) {
            fields.add(new Field(
                    (in.readByte() & 1) != 0,
                    PgOutput.readString(in),
                    Integer.toUnsignedLong(in.readInt()),
                    in.readInt()));
        }
        return new Relation(oid, name, wholeRows, fields);
    }

    /** How the stream would describe a table. */
    static Relation of(TableShape table) {
        return new Relation(
                table.oid(),
                table.name(),
                table.wholeRows(),
                table.columns().stream()
                        .filter(Attribute::sent)
                        .map(column -> new Field(
                                table.identity().contains(column.number()),
                                column.name(),
                                column.typeOid(),
                                column.modifier()))
                        .toList());
    }

    static void writeCount(int count, ByteWriter out) {
        out.write(count >> 8);
        out.write(count & 0xff);
    }

    /** Encodes the message: its type byte, and then the body that {@link #read} parses. */
    byte[] toMessage() {
        ByteWriter out = new ByteWriter();
        out.write('R');
        out.writeInt((int) oid);
        out.write((name.schema() + '\0' + name.name() + '\0' + (wholeRows ? 'f' : 'd')).getBytes(UTF_8));
        writeCount(fields.size(), out);
        for (Field field : fields) {
            out.writeBoolean(field.identifies());
            out.write((field.name() + '\0').getBytes(UTF_8));
            out.writeInt((int) field.typeOid());
            out.writeInt(field.modifier());
        }
        return out.toByteArray();
    }

    /**
     * Returns the table's shape at this point of the stream, if that is clearly an intermediate step from {@code known}
     * (the log's) to {@code present} (the catalog's). Each field's name must match exactly one column of the two, and
     * its type must lie between that column's old and new types.
     */
    Optional<TableShape> between(TableShape known, TableShape present, BiFunction<Long, Integer, ColumnType> types) {
        List<Attribute> columns = new ArrayList<>();
        for (Field field : fields) {
            List<Integer> numbers = numbersOf(field, known, present);
            Optional<Attribute> column = numbers.size() != 1
                    ? Optional.empty()
                    : typed(field, known.column(numbers.get(0)), present.column(numbers.get(0)), types);
            int previous =
                    columns.isEmpty() ? 0 : columns.get(columns.size() - 1).number();
            // Columns keep their order, and new ones come one after another.
            if (column.isEmpty()
                    || column.get().number() <= previous
                    || column.get().number() > Math.max(previous, known.lastNumber()) + 1) {
                return Optional.empty();
            }
            columns.add(declared(column.get().named(field.name()), known, present));
        }
        TableShape shape = shapeOf(
                known,
                columns,
                known.columns().stream()
                        .filter(column -> !column.sent())
                        // A column that is sent now was still generated at this point, or the relation would have a
                        // field for it.
                        .flatMap(column ->
                                present.column(column.number()).map(now -> now.sent() ? column : now).stream()));
        boolean onlyDroppedAreMissing = known.columns().stream()
                .allMatch(column -> shape.column(column.number()).isPresent()
                        || present.column(column.number()).isEmpty());
        return onlyDroppedAreMissing ? Optional.of(shape) : Optional.empty();
    }

    /**
     * Guesses the shape of a stale table. Values are still exact, but a column whose name does not map to a single
     * number gets the id {@link Column#IN_DOUBT}.
     */
    TableShape guess(TableShape known, TableShape present, BiFunction<Long, Integer, ColumnType> types) {
        List<Attribute> columns = new ArrayList<>();
        for (Field field : fields) {
            List<Integer> numbers = numbersOf(field, known, present);
            int number = oid == known.oid()
                            && numbers.size() == 1
                            && columns.stream().noneMatch(other -> other.number() == numbers.get(0))
                    ? numbers.get(0)
                    : TableShape.FIRST_DOUBTFUL_NUMBER + columns.size();
            columns.add(new Attribute(
                    number,
                    field.name(),
                    field.typeOid(),
                    field.modifier(),
                    types.apply(field.typeOid(), field.modifier()),
                    "",
                    true,
                    null,
                    true,
                    Column.Ordering.NONE,
                    Declaration.NONE,
                    0,
                    false,
                    0));
        }
        return shapeOf(known, columns, known.columns().stream().filter(column -> !column.sent()));
    }

    /** The result has the catalog's type digest, so that every enum label that its values may have is recorded. */
    private static Optional<Attribute> typed(
            Field field,
            Optional<Attribute> known,
            Optional<Attribute> present,
            BiFunction<Long, Integer, ColumnType> types) {
        return Stream.concat(known.stream(), present.stream())
                .filter(candidate -> candidate.sent() && candidate.hasType(field.typeOid(), field.modifier()))
                .findFirst()
                .map(found -> found.typed(
                        found.typeOid(),
                        found.modifier(),
                        found.type(),
                        present.filter(now -> now.typeOid() == found.typeOid())
                                .orElse(found)
                                .typeDigest()))
                .or(() -> present.filter(Attribute::sent)
                        .map(now -> known.orElse(now)
                                .typed(
                                        field.typeOid(),
                                        field.modifier(),
                                        types.apply(field.typeOid(), field.modifier()),
                                        now.typeDigest()))
                        .filter(step -> step.type()
                                        .widensTo(present.orElseThrow().type())
                                && known.stream().allMatch(old -> old.type().widensTo(step.type()))));
    }

    /**
     * The catalog may be ahead of the stream, so a constraint that is new there does not apply yet. A survey records it
     * at the right position.
     */
    private static Attribute declared(Attribute column, TableShape known, TableShape present) {
        Optional<Attribute> earlier = known.column(column.number());
        return present.column(column.number())
                .filter(now -> now.typeOid() == column.typeOid())
                .map(now -> column.declared(now.declaration()
                        .since(earlier.map(old -> old.declaration().equals(Declaration.NONE) && !old.nullable()
                                        ? now.declaration()
                                        : old.declaration())
                                .orElse(Declaration.NONE))))
                .orElseGet(() -> column.declared(column.declaration().since(DeclarationReader.PLAIN)));
    }

    private static List<Integer> numbersOf(Field field, TableShape known, TableShape present) {
        return Stream.of(known, present)
                .flatMap(shape -> shape.column(field.name()).stream())
                .map(Attribute::number)
                .distinct()
                .toList();
    }

    /** The table with these columns, one for each field, and those that are not sent. */
    private TableShape shapeOf(TableShape known, List<Attribute> sent, Stream<Attribute> unsent) {
        List<Integer> identity = IntStream.range(0, fields.size())
                .filter(index -> !wholeRows && fields.get(index).identifies())
                .mapToObj(index -> sent.get(index).number())
                .toList();
        List<Attribute> columns = new ArrayList<>(sent);
        unsent.filter(column -> sent.stream()
                        .noneMatch(other -> other.number() == column.number()
                                || other.name().equals(column.name())))
                .forEach(column -> columns.add(
                        (int) columns.stream()
                                .filter(other -> other.number() < column.number())
                                .count(),
                        column));
        return known.with(
                columns,
                wholeRows,
                identity.isEmpty() && !wholeRows && known.isKeyedByPartitions() ? known.identity() : identity);
    }
}
