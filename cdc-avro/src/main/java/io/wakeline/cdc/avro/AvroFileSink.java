package io.wakeline.cdc.avro;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.spi.file.FileSinkBuilder;
import java.nio.file.Path;

/**
 * Writes Avro container files, in a folder for each table. A file appears whole or not at all, and every change is in
 * exactly one, whatever crashes. The files of one instance sort by name in the order of their changes.
 */
public final class AvroFileSink {
    private AvroFileSink() {}

    /** In the flat layout. */
    public static FileSinkBuilder builder(Path directory) {
        return builder(directory, AvroFormat.of(AvroLayout.FLAT));
    }

    /** Writes container files in this format, which has to have the binary encoding. */
    public static FileSinkBuilder builder(Path directory, AvroFormat format) {
        if (format.encoding() != AvroEncoding.BINARY) {
            throw new ConfigurationException("An Avro container file holds only the binary encoding");
        }
        return new FileSinkBuilder(directory, () -> new AvroContainer(AvroEncoder.of(format)));
    }
}
