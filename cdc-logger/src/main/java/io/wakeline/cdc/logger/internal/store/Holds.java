package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** How far the slowest named consumer has come. */
record Holds(long transaction, String slowest, List<Path> folders) {
    /** Reads every consumer's checkpoint. One that is unreadable or belongs to another log holds back all retention. */
    static Holds read(LogDirectory directory, LogState state) throws IOException {
        List<Path> folders = new ArrayList<>();
        long least = Long.MAX_VALUE;
        String slowest = "";
        for (Path folder : DurableFiles.list(directory.instances())) {
            long reached;
            try {
                Optional<Checkpoint> checkpoint = Files.isDirectory(folder) ? LocalHold.read(folder) : Optional.empty();
                if (checkpoint.isEmpty()) {
                    continue;
                }
                checkpoint.get().position().ifPresent(state::check);
                reached = checkpoint
                        .get()
                        .position()
                        .map(Position::completedTransaction)
                        .orElse(0L);
            } catch (WakelineException unusable) {
                reached = 0;
            }
            folders.add(folder);
            if (reached < least) {
                least = reached;
                slowest = String.valueOf(folder.getFileName());
            }
        }
        return new Holds(least, slowest, folders);
    }

    /**
     * Syncs the checkpoints, which are visible before they are durable. A power cut must not restore an older
     * checkpoint whose changes have been deleted.
     */
    void makeDurable() throws IOException {
        for (Path folder : folders) {
            try {
                DurableFiles.syncDirectory(folder);
            } catch (NoSuchFileException dropped) {
                // It holds nothing any more.
            }
        }
    }
}
