package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.DirectoryLock;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.logger.internal.format.LogEnd;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.format.SegmentHeader;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.Epoch;
import io.wakeline.cdc.logger.spi.LoggedGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes transactions to the groups, on the capture thread, and hands them to the sync thread. Rows go to the files as
 * they come; only a commit record reveals them. After a failed write it commits nothing more.
 */
public final class LogWriter implements Journal {
    private final LogDirectory directory;
    private final @Nullable DirectoryLock lock;
    private final StorageSettings settings;
    private final LogId log;
    private final LiveLog live;
    private final Committer committer;
    private final List<GroupWriter> groups;
    private final List<GroupWriter> touched = new ArrayList<>();
    private final int epoch = new SecureRandom().nextInt();

    // As of the last whole transaction.
    private Manifest manifest;
    private long transaction;
    private long logTime;
    private byte @Nullable [] sourcePosition;
    private long size;
    private boolean epochBegun;
    private FileWork work = new FileWork();
    private boolean unsubmitted;
    private @Nullable WakelineException broken;

    // The open transaction.
    private long nextIndex;
    private long openLogTime;

    private LogWriter(LogDirectory directory, @Nullable DirectoryLock lock, StorageSettings settings, LogId ifNew)
            throws IOException {
        this.directory = directory;
        this.lock = lock;
        this.settings = settings;
        Commit found = CommitReader.read(directory, null);
        if (found != null) {
            Recovery.check(directory, found);
        }
        LogEnd end = found == null ? LogEnd.empty() : found.record().end();
        manifest = found == null ? Manifest.empty() : found.manifest();
        transaction = end.transaction();
        logTime = end.logTime();
        sourcePosition = end.sourcePosition();
        groups = new ArrayList<>();
        CommitWriter commits = new CommitWriter(directory, found, ifNew);
        try {
            // This overwrites a record whose sync failed, before the data that it names is trimmed.
            Commit commit = commits.commit(end, manifest, new FileWork());
            Recovery.trim(directory, commit);
            for (int group = 0; group < end.extents().size(); group++) {
                GroupFiles files = commit.files(directory, group);
                groups.add(GroupWriter.resume(files, end));
                size += files.size(manifest.groups().get(group).firstSegment(), commit.extent(group));
            }
            log = commit.record().log();
            live = LiveLog.register(directory.root().toRealPath(), commit);
        } catch (IOException | RuntimeException failure) {
            commits.close();
            throw failure;
        }
        committer = new Committer(directory, commits, live);
    }

    /** Takes the lock until it is closed, and creates or recovers the log. */
    public static LogWriter open(LogDirectory directory, StorageSettings settings) {
        try {
            DirectoryLock lock = directory.lock();
            try {
                return new LogWriter(directory, lock, settings, LogId.random());
            } catch (IOException | RuntimeException | Error failure) {
                lock.close();
                throw failure;
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("open the log in " + directory.root(), failure);
        }
    }

    /**
     * Creates or recovers the log for a caller that already holds the lock. {@code ifNew} is the id to give a new log.
     */
    public static LogWriter open(LogDirectory directory, StorageSettings settings, LogId ifNew) {
        try {
            return new LogWriter(directory, null, settings, ifNew);
        } catch (IOException failure) {
            throw WakelineException.cannot("open the log in " + directory.root(), failure);
        }
    }

    public LogDirectory directory() {
        return directory;
    }

    public StorageSettings settings() {
        return settings;
    }

    List<GroupWriter> groups() {
        return groups;
    }

    /** The bytes of all segments that retention has not deleted. */
    public long size() {
        return size;
    }

    @Override
    public LogId log() {
        return log;
    }

    @Override
    public Manifest manifest() {
        return manifest;
    }

    @Override
    public void manifest(Manifest changed) {
        manifest = changed;
        unsubmitted = true;
    }

    @Override
    public byte @Nullable [] sourcePosition() {
        return sourcePosition;
    }

    @Override
    public Instant time() {
        return Micros.toInstant(logTime);
    }

    @Override
    public byte @Nullable [] durableSourcePosition() {
        return durable().record().end().sourcePosition();
    }

    /** The last commit that is durable. Throws if the sync thread has failed. */
    public Commit durable() {
        committer.throwIfFailed();
        return live.commit();
    }

    @Override
    public int group(String name, String mask) {
        List<LoggedGroup> all = new ArrayList<>(manifest.groups());
        for (int number = 0; number < all.size(); number++) {
            if (all.get(number).name().equals(name) && all.get(number).mask().equals(mask)) {
                return number;
            }
        }
        int number = all.size();
        all.add(new LoggedGroup(name, mask, 1, 0, 0));
        try {
            SegmentHeader first = new SegmentHeader(
                    log, number, 1, transaction, logTime, settings.clock().instant());
            groups.add(GroupWriter.create(directory.group(log, number, all.get(number)), first, work));
            size += groups.get(number).extent().length();
        } catch (IOException failure) {
            throw WakelineException.cannot("create the files of group " + name, failure);
        }
        manifest(manifest.withGroups(all));
        return number;
    }

    @Override
    public Position nextPosition() {
        return Position.of(log, epoch, transaction + 1, nextIndex);
    }

    @Override
    public Set<String> readersBefore(long number) {
        return ReadingMarks.before(directory, number);
    }

    @Override
    public Path folder() {
        return directory.root();
    }

    @Override
    public void append(int group, Audience audience, LogEntry entry) {
        if (nextIndex++ == 0) {
            openLogTime = Math.max(logTime, Micros.of(entry.committedAt()));
        }
        GroupWriter writer = groups.get(group);
        if (!writer.inTransaction()) {
            touched.add(writer);
        }
        try {
            writer.append(entry, audience, openLogTime);
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    @Override
    public void commit(byte @Nullable [] position) {
        sourcePosition = position;
        unsubmitted = true;
        if (nextIndex == 0) {
            return;
        }
        transaction++;
        logTime = openLogTime;
        if (!epochBegun) {
            epochBegun = true;
            manifest = manifest.withEpochs(
                    Stream.concat(manifest.epochs().stream(), Stream.of(new Epoch(epoch, transaction)))
                            .toList());
        }
        endTransaction(writer -> {
            size -= writer.extent().length();
            writer.commit(transaction, logTime);
            size += writer.extent().length();
            if (writer.extent().length() >= settings.switchSize()) {
                size += writer.switchSegment(settings.clock().instant(), work);
            }
        });
    }

    /** Seals each group's segment, unless it is empty, and begins the next. Between transactions. */
    public void switchFiles() {
        switchFiles(group -> true);
    }

    void switchFiles(Predicate<GroupWriter> which) {
        try {
            for (GroupWriter writer : groups) {
                if (writer.hasEntries() && which.test(writer)) {
                    size += writer.switchSegment(settings.clock().instant(), work);
                    unsubmitted = true;
                }
            }
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    /**
     * Drops a group's segments before this one. Their files are deleted only after a commit without them is durable.
     */
    void deleteBefore(SegmentHeader first) throws IOException {
        List<LoggedGroup> all = new ArrayList<>(manifest.groups());
        LoggedGroup group = all.get(first.group());
        GroupFiles files = groups.get(first.group()).files();
        for (long segment = group.firstSegment(); segment < first.segment(); segment++) {
            size -= files.size(segment);
            work.obsolete.addAll(List.of(files.segment(segment), files.index(segment)));
        }
        all.set(
                first.group(),
                new LoggedGroup(
                        group.name(), group.mask(), first.segment(), first.afterTransaction(), first.logTime()));
        manifest(manifest.withGroups(all));
    }

    /** Makes the next commit start a new manifest file, without the superseded records. */
    void rewriteManifest() {
        work.rewritesManifest = true;
        unsubmitted = true;
    }

    @Override
    public void rollback() {
        endTransaction(GroupWriter::rollback);
    }

    @Override
    public void whenDurable(Runnable listener) {
        work.listeners.add(listener);
        unsubmitted = true;
    }

    @Override
    public void submitIfIdle() {
        if (unsubmitted && !committer.isBusy()) {
            submit();
        }
    }

    @Override
    public void submit() {
        if (broken != null) {
            throw broken;
        }
        if (!unsubmitted) {
            return;
        }
        List<LogEnd.Extent> extents = new ArrayList<>(groups.size());
        try {
            for (GroupWriter writer : groups) {
                writer.handOver(work);
                extents.add(writer.extent());
            }
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
        committer.submit(new LogEnd(transaction, logTime, sourcePosition, extents), manifest, work);
        work = new FileWork();
        unsubmitted = false;
    }

    @Override
    public void flush() {
        submit();
        committer.drain();
    }

    /** Finishes the submitted commits, and releases the lock if this writer took it. */
    @Override
    public void close() {
        try (lock;
                committer) {
            for (GroupWriter writer : groups) {
                writer.close();
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("close the log in " + directory.root(), failure);
        }
    }

    private interface GroupAction {
        void apply(GroupWriter writer) throws IOException;
    }

    private void endTransaction(GroupAction action) {
        try {
            for (GroupWriter writer : touched) {
                action.apply(writer);
            }
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
        touched.clear();
        nextIndex = 0;
    }

    private WakelineException cannotWrite(IOException failure) {
        broken = WakelineException.cannot("write the log in " + directory.root(), failure);
        return broken;
    }
}
