package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.logger.internal.format.IndexEntry;
import io.wakeline.cdc.logger.internal.format.SegmentHeader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What a commit has to do besides writing its record. It is handed from the capture thread to the sync thread. */
final class FileWork {
    record IndexAppend(GroupFiles files, SegmentHeader segment, IndexEntry entry) {}

    /** Files to sync first. */
    final Set<Path> written = new LinkedHashSet<>();
    /** Folders to sync first, because they have a new file. */
    final Set<Path> folders = new LinkedHashSet<>();
    /** Written only afterwards, so that an index never points at bytes that recovery may cut off. */
    final List<IndexAppend> indexes = new ArrayList<>();
    /** Files to delete afterwards. */
    final List<Path> obsolete = new ArrayList<>();
    /** Callbacks to run once this commit is durable. */
    final List<Runnable> listeners = new ArrayList<>();

    boolean rewritesManifest;

    void addAll(FileWork later) {
        rewritesManifest |= later.rewritesManifest;
        written.addAll(later.written);
        folders.addAll(later.folders);
        indexes.addAll(later.indexes);
        obsolete.addAll(later.obsolete);
        listeners.addAll(later.listeners);
    }

    /**
     * Does the work that must follow the durable commit. None of it needs a sync, because recovery can skip or redo it.
     */
    void finish() throws IOException {
        for (IndexAppend append : indexes) {
            SegmentIndex.append(append.files(), append.segment(), append.entry());
        }
        for (Path file : obsolete) {
            Files.deleteIfExists(file);
        }
        listeners.forEach(Runnable::run);
    }
}
