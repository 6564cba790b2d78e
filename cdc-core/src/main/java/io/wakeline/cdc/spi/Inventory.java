package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableName;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What a database has besides its rows, for a cutover. Source and target each give one, and they are compared.
 * @param family the products whose items can be compared with these, in a word
 * @param ofServer whether it covers a whole server, whose schemas are unrelated databases
 * @param keys its indexes and foreign keys in a form that another family can create, or can be searched for
 * @param beingWritten the tables that open transactions have written to
 * @param beingCreated whether an open transaction has created a table
 */
public record Inventory(
        String family,
        boolean ofServer,
        List<Sequence> sequences,
        List<Item> items,
        List<Key> keys,
        Set<TableName> beingWritten,
        boolean beingCreated) {

    /** For a database that gives its keys only as items. */
    public Inventory(
            String family,
            boolean ofServer,
            List<Sequence> sequences,
            List<Item> items,
            Set<TableName> beingWritten,
            boolean beingCreated) {
        this(family, ofServer, sequences, items, List.of(), beingWritten, beingCreated);
    }

    /**
     * An index or a foreign key.
     *
     * @param reference given for a foreign key
     */
    public record Key(TableName table, String name, Kind kind, List<Part> parts, Optional<Reference> reference) {

        /** What a key is. A primary key is unique. */
        public enum Kind {
            UNIQUE,
            INDEX,
            FULLTEXT,
            SPATIAL,
            FOREIGN
        }

        /**
         * One column of a key.
         *
         * @param column empty for an expression
         * @param prefix how many of its first characters or bytes count; 0 if all do
         */
        public record Part(String column, int prefix, boolean descending) {}

        /** What a foreign key refers to. Its actions are in SQL, as in {@code SET NULL}. */
        public record Reference(TableName table, List<String> columns, String onDelete, String onUpdate) {}

        /** The names of its columns, in order. */
        public List<String> columns() {
            return parts.stream().map(Part::column).toList();
        }
    }

    /**
     * A sequence, or the counter of an identity column.
     *
     * @param users the tables whose defaults draw from it
     * @param column the one that owns it, in the first of those tables; empty if none does
     * @param value empty if the role may not read it
     */
    public record Sequence(TableName name, List<TableName> users, Optional<String> column, Optional<Value> value) {}

    /**
     * Where a sequence stands.
     *
     * @param used whether that number has been given out, or is the next to be
     */
    public record Value(long last, boolean used, long increment) {
        /** The number that the sequence would give out next. */
        public BigInteger next() {
            return BigInteger.valueOf(last).add(BigInteger.valueOf(used ? increment : 0));
        }

        /** Whether it would give none of the numbers that the other has given out. */
        public boolean hasReached(Value other) {
            return Long.signum(increment) == Long.signum(other.increment)
                    && next().compareTo(other.next()) * Long.signum(increment) >= 0;
        }

        /** The same point, for a sequence that counts in these steps. */
        public Value inStepsOf(long step) {
            return step == increment || next().bitLength() >= Long.SIZE
                    ? this
                    : new Value(next().longValue(), false, step);
        }
    }

    /**
     * A part of the schema.
     *
     * @param relation the table, view or type that it is, or belongs to
     * @param ofTable whether that is a table
     * @param likeness is equal for two items that do the same
     * @param description for people, as in "index orders_day on public.orders"
     */
    public record Item(TableName relation, boolean ofTable, String likeness, String description) {}
}
