package io.wakeline.cdc.files;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.file.FileSinkBuilder;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Creates sinks that write files, in one folder per table. Files are in UTF-8, except for {@link #copybook}. As with
 * the Avro file sink, a file becomes visible only when it is complete, and each change is written exactly once.
 */
public final class FileSinks {
    private FileSinks() {}

    /** Writes {@code .jsonl} files with one JSON object per line, in the format of {@link JsonEncoder}. */
    public static FileSinkBuilder jsonLines(Path directory) {
        return new FileSinkBuilder(directory, JsonLinesFormat::new);
    }

    /** Writes {@code .xml} files in XML 1.0. A value with a control character that XML forbids stops the instance. */
    public static FileSinkBuilder xml(Path directory) {
        return new FileSinkBuilder(directory, XmlFormat::new);
    }

    /** Writes {@code .dat} files for bulk loaders: CSV as in RFC 4180, with a header line. */
    public static FileSinkBuilder delimited(Path directory) {
        return new FileSinkBuilder(directory, DelimitedFormat::new);
    }

    /**
     * Writes fixed-length records to {@code .ebc} files, each with its COBOL copybook in a {@code .cpy} file. Every
     * column needs a maximum length, either from the source or from {@link ExtractionMap#length}.
     *
     * @param codePage a single-byte EBCDIC character set, such as {@code IBM037} or {@code IBM1140}
     */
    public static FileSinkBuilder copybook(Path directory, Charset codePage) {
        if (!codePage.canEncode()
                || codePage.newEncoder().maxBytesPerChar() > 1
                || !Arrays.equals("A0 ".getBytes(codePage), new byte[] {(byte) 0xc1, (byte) 0xf0, 0x40})) {
            throw new ConfigurationException(
                    codePage
                            + " is not an EBCDIC code page of one byte a character. Use one such as IBM037, IBM1047 or IBM1140");
        }
        return new FileSinkBuilder(directory, () -> new CopybookFormat(codePage));
    }
}
