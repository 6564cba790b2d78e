package io.wakeline.cdc.avro;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.spi.file.FileSinkBuilder;
import java.nio.file.Path;

/**
 * Writes Avro container files, in one folder per table. Each file appears atomically, and every change is in exactly
 * one file, even after a crash. The files of one instance sort by name in the order of their changes.
 */
public final class AvroFileSink {
    private AvroFileSink() {}

    /** Returns a builder for a sink that writes container files in the flat layout. */
    public static FileSinkBuilder builder(Path directory) {
        return builder(directory, AvroFormat.of(AvroLayout.FLAT));
    }

    /** Returns a builder for a sink that writes container files in this format, which must use the binary encoding. */
    public static FileSinkBuilder builder(Path directory, AvroFormat format) {
        if (format.encoding() != AvroEncoding.BINARY) {
            throw new ConfigurationException("An Avro container file holds only the binary encoding");
        }
        return new FileSinkBuilder(directory, () -> new AvroContainer(AvroEncoder.of(format)));
    }
}
