package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableName;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A database's sequences, indexes and other schema objects. For a cutover, the inventories of the source and the target
 * are compared.
 *
 * @param family one word for the family of database products. Items are comparable only within a family
 * @param ofServer whether the inventory covers a whole server, whose schemas are unrelated databases
 * @param keys the indexes and foreign keys, in a portable form that a database of another family can create or look up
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

    /** Creates an inventory for a database that lists its keys only as {@link Item}s. */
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
     * @param reference present only for a foreign key
     */
    public record Key(TableName table, String name, Kind kind, List<Part> parts, Optional<Reference> reference) {

        /** The kind of key. A primary key counts as {@code UNIQUE}. */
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
         * @param prefix the number of leading characters or bytes that are indexed; 0 for the whole value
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
     * @param users the tables whose defaults draw from the sequence
     * @param column the column that owns the sequence, in the first of those tables; empty if no column does
     * @param value the current value; empty if the database role may not read it
     */
    public record Sequence(TableName name, List<TableName> users, Optional<String> column, Optional<Value> value) {}

    /**
     * The current value of a sequence.
     *
     * @param used true if {@code last} has already been issued, false if it is the next number to be issued
     */
    public record Value(long last, boolean used, long increment) {
        /** The number that the sequence would give out next. */
        public BigInteger next() {
            return BigInteger.valueOf(last).add(BigInteger.valueOf(used ? increment : 0));
        }

        /** Returns whether this sequence is far enough ahead to issue none of the numbers that the other has issued. */
        public boolean hasReached(Value other) {
            return Long.signum(increment) == Long.signum(other.increment)
                    && next().compareTo(other.next()) * Long.signum(increment) >= 0;
        }

        /** Returns a value with the same next number, for a sequence with this increment. */
        public Value inStepsOf(long step) {
            return step == increment || next().bitLength() >= Long.SIZE
                    ? this
                    : new Value(next().longValue(), false, step);
        }
    }

    /**
     * A schema object, such as an index or a view.
     *
     * @param relation the table, view or type that the item is or belongs to
     * @param ofTable whether the relation is a table
     * @param likeness a signature that is equal for two equivalent items
     * @param description human-readable, for example "index orders_day on public.orders"
     */
    public record Item(TableName relation, boolean ofTable, String likeness, String description) {}
}
