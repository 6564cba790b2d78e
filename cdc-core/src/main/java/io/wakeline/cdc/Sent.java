package io.wakeline.cdc;

import java.util.Arrays;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A component of a record that {@link Row#as(Class)} fills only if the source has sent its cell. PostgreSQL leaves out
 * a large value that an update did not change, and all of an old row but its key. A row from before its column was
 * added lacks the cell too. One that was sent may be null.
 *
 * <p>If the component matches no column, a warning names it. If it is one letter off a column that no other component
 * reads, it is taken for a typing error, and {@link RowMismatchException} is thrown.
 */
public final class Sent<T> {
    private final boolean present;
    private final @Nullable T value;

    private Sent(boolean present, @Nullable T value) {
        this.present = present;
        this.value = value;
    }

    /** A cell that was sent. Null stands for NULL. */
    public static <T> Sent<T> of(@Nullable T value) {
        return new Sent<>(true, value);
    }

    /** A cell that was not sent. */
    public static <T> Sent<T> nothing() {
        return new Sent<>(false, null);
    }

    /** Whether the source has sent the cell, be it NULL. */
    public boolean isPresent() {
        return present;
    }

    /** Null for NULL. Throws if the cell was not sent. */
    public @Nullable T get() {
        if (!present) {
            throw new NoSuchElementException("The source did not send this cell. Ask isPresent() first");
        }
        return value;
    }

    /** The value, or the one that the caller has from before if none was sent. */
    public @Nullable T orElse(@Nullable T unchanged) {
        return present ? value : unchanged;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Sent<?> that && present == that.present && Objects.deepEquals(value, that.value);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(new Object[] {present, value});
    }

    @Override
    public String toString() {
        return present ? String.valueOf(value) : "(not present)";
    }
}
