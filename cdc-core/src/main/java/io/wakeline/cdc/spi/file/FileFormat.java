package io.wakeline.cdc.spi.file;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ChangeEncoder;
import io.wakeline.cdc.spi.LostName;
import io.wakeline.cdc.spi.SinkContext;
import java.util.Optional;

/** How a {@link FileSink} lays changes out in a file. A file holds one table in one schema. */
public interface FileFormat {
    /** Returns the file name extension, without the dot. */
    String extension();

    /** Called each time the sink is opened. */
    default void open(SinkContext context) {}

    /**
     * Returns whether this format's layouts report renamed and dropped columns through {@link Layout#lostName}. If so,
     * the sink remembers each table's columns.
     */
    default boolean reportsLostNames() {
        return false;
    }

    /** Starts a file, and appends its header. */
    Layout start(TableSchema schema, ByteWriter out);

    /**
     * Returns a companion file that describes the layout, if the format has one. It is written next to each data file,
     * with the same base name.
     */
    default Optional<Description> describe(TableSchema schema) {
        return Optional.empty();
    }

    /** A companion file's extension, without the dot, and its content. */
    record Description(String extension, String text) {}

    /** Writes the part of one file that follows the header: blocks of encoded changes, then a footer. */
    @FunctionalInterface
    interface Layout extends ChangeEncoder {
        /** Appends a run of encoded changes as the file stores it. */
        default void block(int count, ByteWriter encoded, ByteWriter out) {
            out.write(encoded);
        }

        /**
         * Appends an entry for a notice that {@linkplain TableNotice#fillsRows fills rows}, unless the header already
         * holds those values.
         */
        default void backfill(TableNotice notice, ByteWriter out) {}

        /** Appends an entry for a column that was renamed or dropped since the table's previous file. */
        default void lostName(LogEntry first, LostName lost, ByteWriter out) {}

        /** Appends the file's footer, if the format has one. */
        default void finish(ByteWriter out) {}
    }
}
