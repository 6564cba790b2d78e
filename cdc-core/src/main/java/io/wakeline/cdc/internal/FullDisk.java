package io.wakeline.cdc.internal;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;

/** Recognises a failure caused only by a lack of disk space, which is transient: it ends once space is freed. */
public final class FullDisk {
    /** Java gives no error number, only the system's text for it. */
    private static final List<String> ENGLISH = List.of("No space left on device", "Disk quota exceeded");

    private static final Supplier<String> IN_THIS_LOCALE = Suppliers.memoize(FullDisk::localizedMessage);

    private FullDisk() {}

    public static boolean caused(Throwable failure) {
        return Throwables.getCausalChain(failure).stream().anyMatch(FullDisk::reportsFullDisk);
    }

    private static boolean reportsFullDisk(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        return cause instanceof IOException
                ? ENGLISH.stream().anyMatch(message::endsWith) || message.endsWith(IN_THIS_LOCALE.get())
                : cause instanceof SQLException && message.startsWith("[SQLITE_FULL]");
    }

    /**
     * Finds the system's localized "disk full" text by writing to {@code /dev/full}, where every write fails that way.
     */
    private static String localizedMessage() {
        try (OutputStream full = Files.newOutputStream(Path.of("/dev/full"), StandardOpenOption.WRITE)) {
            full.write(0);
        } catch (IOException failure) {
            return failure instanceof FileSystemException ? ENGLISH.get(0) : String.valueOf(failure.getMessage());
        }
        return ENGLISH.get(0);
    }
}
