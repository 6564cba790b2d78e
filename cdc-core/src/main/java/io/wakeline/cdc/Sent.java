package io.wakeline.cdc;

import java.util.Arrays;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The type of a record component whose cell may be missing. {@link Row#as(Class)} fills it only if the source sent the
 * cell. PostgreSQL omits a large value that an update did not change, and all of an old row except its key. A row from
 * before the column was added lacks the cell too. A value that was sent may still be null.
 *
 * <p>If the component matches no column, a warning is logged. If its name is one letter away from a column that no
 * other component reads, it is treated as a typo and a {@link RowMismatchException} is thrown.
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

    /** Returns whether the source sent the cell, as a value or as NULL. */
    public boolean isPresent() {
        return present;
    }

    /** Returns the value, or null for NULL. Throws a {@link NoSuchElementException} if the cell was not sent. */
    public @Nullable T get() {
        if (!present) {
            throw new NoSuchElementException("The source did not send this cell. Check isPresent() first");
        }
        return value;
    }

    /**
     * Returns the value if the cell was sent, and otherwise {@code unchanged}, typically the caller's previous value.
     */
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
