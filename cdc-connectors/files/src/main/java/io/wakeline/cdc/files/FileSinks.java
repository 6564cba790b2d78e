package io.wakeline.cdc.files;

import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.file.FileSinkBuilder;
import java.nio.file.Path;

/** Sinks of UTF-8 text files, in a folder for each table. They roll and appear as Avro files do: whole, and exactly once. */
public final class FileSinks {
    private FileSinks() {}

    /** One JSON object a line, as {@link JsonEncoder} writes it, in {@code .jsonl} files. */
    public static FileSinkBuilder jsonLines(Path directory) {
        return new FileSinkBuilder(directory, JsonLinesFormat::new);
    }

    /** XML 1.0, in {@code .xml} files. A control character that XML forbids stops the instance. */
    public static FileSinkBuilder xml(Path directory) {
        return new FileSinkBuilder(directory, XmlFormat::new);
    }

    /** RFC 4180 with a heading, in {@code .dat} files, for bulk loaders. */
    public static FileSinkBuilder delimited(Path directory) {
        return new FileSinkBuilder(directory, DelimitedFormat::new);
    }
}
