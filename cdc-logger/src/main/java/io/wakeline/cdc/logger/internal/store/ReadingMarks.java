package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * While a load runs, each running consumer writes the last transaction that it has read to
 * {@code instances/NAME/reading}, as a checksummed varint. The mark only paces the load, so the file is never synced,
 * and an I/O failure is treated as no mark.
 */
final class ReadingMarks {
    private static final Logger LOG = LoggerFactory.getLogger(ReadingMarks.class);
    private static final String FILE = "reading";

    private ReadingMarks() {}

    static void write(Path consumer, OptionalLong transaction) {
        try {
            if (transaction.isEmpty()) {
                Files.deleteIfExists(consumer.resolve(FILE));
                return;
            }
            byte[] bytes = Checksummed.wrap(out -> out.writeVarint(transaction.getAsLong()));
            try (FileChannel channel = DurableFiles.openForWriting(consumer.resolve(FILE))) {
                DurableFiles.write(channel, 0, bytes, bytes.length);
            }
        } catch (IOException failure) {
            LOG.debug("Loads will not wait for {}", consumer, failure);
        }
    }

    static Set<String> before(LogDirectory directory, long transaction) {
        Set<String> behind = new HashSet<>();
        try {
            for (Path consumer : DurableFiles.list(directory.instances())) {
                if (Files.isDirectory(consumer)
                        && Checksummed.unwrap(CommitReader.bytesOf(consumer.resolve(FILE)))
                                .filter(in -> in.readVarint() < transaction)
                                .isPresent()) {
                    behind.add(String.valueOf(consumer.getFileName()));
                }
            }
        } catch (IOException failure) {
            LOG.debug("A load cannot read the progress of its consumers", failure);
        }
        return behind;
    }
}
