package io.wakeline.cdc.iceberg.internal.catalog;

import com.google.common.base.Throwables;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.util.List;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.jdbc.UncheckedInterruptedException;
import org.apache.iceberg.jdbc.UncheckedSQLException;
import org.apache.parquet.ParquetRuntimeException;

/** Turns the exceptions of Iceberg and its storage into ours, so that none is blamed on a change. */
public final class CatalogErrors {
    /** The catalog has answered, and would answer the same again. */
    private static final List<Class<?>> REFUSALS = List.of(
            NotAuthorizedException.class,
            ForbiddenException.class,
            BadRequestException.class,
            NoSuchWarehouseException.class,
            AccessDeniedException.class);

    /** After any of these, a commit may have succeeded. The sink deletes nothing, opens again, and trusts what it finds. */
    private static final List<Class<?>> TRANSIENT = List.of(
            IOException.class,
            UncheckedIOException.class,
            UncheckedSQLException.class,
            UncheckedInterruptedException.class,
            RESTException.class,
            CommitStateUnknownException.class,
            CommitFailedException.class,
            AlreadyExistsException.class,
            NoSuchTableException.class,
            NotFoundException.class);

    /** A call to Iceberg. */
    public interface Call<T> {
        T run() throws IOException;
    }

    /** The same with no result. */
    public interface Step {
        void run() throws IOException;
    }

    private CatalogErrors() {}

    public static void run(Step step) {
        translating(() -> {
            step.run();
            return true;
        });
    }

    public static <T> T translating(Call<T> call) {
        try {
            return call.run();
        } catch (WakelineException ours) {
            throw ours;
        } catch (IOException | RuntimeException failure) {
            throw translated(failure);
        }
    }

    private static WakelineException translated(Exception failure) {
        List<Throwable> causes = Throwables.getCausalChain(failure);
        // Parquet's messages may quote a value.
        String text = causes.stream()
                .map(cause -> cause instanceof ParquetRuntimeException || cause.getMessage() == null
                        ? cause.getClass().getSimpleName()
                        : cause.getMessage())
                .reduce((outer, inner) -> outer.contains(inner) ? outer : outer + ": " + inner)
                .orElseThrow();
        boolean refused =
                causes.stream().anyMatch(cause -> isAny(cause, REFUSALS)) || text.contains("No suitable driver");
        boolean mayPass = causes.stream()
                .anyMatch(cause ->
                        isAny(cause, TRANSIENT) || cause.getClass().getName().startsWith("software.amazon.awssdk."));
        WakelineException translated = mayPass && !refused
                ? new RetryableException("The Iceberg catalog or its storage has failed: " + text)
                : new WakelineException("Iceberg has refused: " + text);
        // A stack trace would print what the message leaves out: a value, or the password in a JDBC URL.
        if (String.valueOf(translated.getMessage()).endsWith(text)
                && causes.stream().noneMatch(ParquetRuntimeException.class::isInstance)) {
            translated.initCause(failure);
        }
        return translated;
    }

    private static boolean isAny(Throwable failure, List<Class<?>> types) {
        return types.stream().anyMatch(type -> type.isInstance(failure));
    }
}
