package io.wakeline.cdc.flink;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Stops retention from deleting the entries that a restart of the job would need. The hold is acquired by the first
 * {@link #moveTo}.
 */
final class RetentionHold implements AutoCloseable {
    private final LogLocation log;
    private final String consumer;
    private @Nullable Path scratch;
    private @Nullable ConsumerHold hold;
    private boolean closed;

    RetentionHold(LogLocation log, String consumer) {
        this.log = log;
        this.consumer = consumer;
    }

    synchronized void moveTo(Position position) {
        if (closed) {
            return;
        }
        try {
            scratch = scratch == null ? Files.createTempDirectory("wakeline-flink") : scratch;
        } catch (IOException failure) {
            throw WakelineException.cannot("create a temporary folder", failure);
        }
        hold = hold == null ? log.open(scratch).hold(consumer) : hold;
        hold.store(Checkpoint.at(position));
    }

    /** The stored position stays in the log, and still holds back retention. */
    @Override
    public synchronized void close() throws IOException {
        closed = true;
        if (hold != null) {
            hold.close();
        }
        if (scratch != null) {
            DurableFiles.deleteTree(scratch);
        }
    }
}
