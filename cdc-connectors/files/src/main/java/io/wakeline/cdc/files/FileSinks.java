package io.wakeline.cdc.files;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.file.FileSinkBuilder;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;

/** Sinks of files in a folder for each table, in UTF-8 unless they say otherwise. They roll and appear as Avro files do: whole, and exactly once. */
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

    /**
     * Fixed-length records in {@code .ebc} files, each with its COBOL copybook in a {@code .cpy} file. Every column needs a bound,
     * from the source or from {@link ExtractionMap#length}.
     *
     * @param codePage an EBCDIC character set of one byte a character, such as {@code IBM037} or {@code IBM1140}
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
