package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.Retention;
import io.wakeline.cdc.logger.internal.format.SegmentHeader;
import io.wakeline.cdc.spi.Checkpoint;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Switches segments by age, deletes them by the retention rules, and says when there is no room. On the capture thread.
 */
public final class Housekeeper {
    /** A group's oldest sealed segment, as the header of the next one describes it. */
    private record Candidate(GroupWriter group, long segment, SegmentHeader next) {}

    private final LogWriter writer;
    private final StorageSettings settings;
    private final Retention retention;
    private final Map<Integer, Candidate> candidates = new HashMap<>();
    private final Map<Path, FileStore> disks = new HashMap<>();

    public Housekeeper(LogWriter writer) {
        this.writer = writer;
        this.settings = writer.settings();
        this.retention = settings.retention();
    }

    public boolean isOverCap() {
        return writer.size() > retention.maxSize();
    }

    /** Inside a transaction no segment can be switched, and only a lack of space is a reason to pause. */
    public Optional<String> maintainInsideTransaction() {
        try {
            if (lackOfSpace().isEmpty()) {
                return Optional.empty();
            }
            Holds holds = Holds.read(writer.directory(), writer.durable().state());
            delete(holds, passed(holds), settings.clock().instant());
            return lackOfSpace();
        } catch (IOException failure) {
            throw WakelineException.cannot(
                    "apply retention in " + writer.directory().root(), failure);
        }
    }

    private long passed(Holds holds) {
        return retention.age().isEmpty() && holds.folders().isEmpty() ? 0 : holds.transaction();
    }

    /**
     * Switches and deletes the segments that are due, between transactions. Returns the reason if capture must pause.
     */
    public Optional<String> maintain() {
        Instant now = settings.clock().instant();
        writer.switchFiles(group -> !isYounger(group.header(), settings.segmentAge(), now));
        try {
            boolean deletesEarly = retention.age().isEmpty() || isOverCap();
            if (!deletesEarly
                    && oldest().filter(candidate -> hasExpired(candidate, now)).isEmpty()) {
                return lackOfSpace();
            }
            Holds holds = Holds.read(writer.directory(), writer.durable().state());
            long passed = passed(holds);
            delete(holds, passed, now);
            if (retention.age().isEmpty() || isOverCap()) {
                // Entries in a group's newest segment can be deleted only after it is sealed.
                writer.switchFiles(group -> group.lastTransaction() <= passed);
                delete(holds, passed, now);
            }
            boolean held = isOverCap()
                    && (oldest().isPresent() || writer.groups().stream().anyMatch(GroupWriter::hasEntries));
            return held
                    ? Optional.of(pause("the log has reached its cap of " + retention.maxSize() + " bytes", holds))
                    : lackOfSpace();
        } catch (IOException failure) {
            throw WakelineException.cannot(
                    "apply retention in " + writer.directory().root(), failure);
        }
    }

    /** Throws, naming the slowest, unless every named consumer has passed this transaction. */
    public void requireAllRead(long transaction) throws IOException {
        Holds holds = Holds.read(writer.directory(), writer.durable().state());
        if (holds.transaction() < transaction) {
            throw new ConfigurationException("Nothing was purged, because consumer " + holds.slowest()
                    + " has yet to read part of the log. Let it catch up or, if it is gone for good, run: "
                    + Remedies.drop(holds.slowest()));
        } else if (storedThrough() < transaction) {
            throw new ConfigurationException(
                    "Nothing was purged, because the row store has yet to read part of the log. Start the logger");
        }
    }

    /** Deletes every sealed segment that all named consumers have read, and the manifest's history with its cursors. */
    public void purge() {
        try {
            Holds holds = Holds.read(writer.directory(), writer.durable().state());
            delete(holds, holds.transaction(), candidate -> true);
            writer.rewriteManifest();
        } catch (IOException failure) {
            throw WakelineException.cannot("purge " + writer.directory().root(), failure);
        }
    }

    /** Why capture must pause, if a disk is down to its reserve. */
    private Optional<String> lackOfSpace() {
        try {
            disks.putIfAbsent(writer.directory().root(), disk(writer.directory().root()));
            for (GroupWriter group : writer.groups()) {
                disks.putIfAbsent(group.files().folder(), disk(group.files().folder()));
            }
            Set<FileStore> seen = new HashSet<>();
            for (Map.Entry<Path, FileStore> disk : disks.entrySet()) {
                if (seen.add(disk.getValue()) && disk.getValue().getUsableSpace() < retention.reserve()) {
                    return Optional.of(pause(
                            "the disk of " + disk.getKey() + " has less than its reserve of " + retention.reserve()
                                    + " bytes free",
                            Holds.read(writer.directory(), writer.durable().state())));
                }
            }
            return Optional.empty();
        } catch (IOException failure) {
            throw WakelineException.cannot(
                    "find the free space of the log in " + writer.directory().root(), failure);
        }
    }

    private FileStore disk(Path folder) throws IOException {
        FileStore known = disks.get(folder);
        return known != null ? known : Files.getFileStore(folder);
    }

    private void delete(Holds holds, long passed, Instant now) throws IOException {
        delete(holds, passed, candidate -> isOverCap() || hasExpired(candidate, now));
    }

    private void delete(Holds holds, long passed, Predicate<Candidate> due) throws IOException {
        boolean synced = false;
        long stored = storedThrough();
        for (Optional<Candidate> next = oldest(); next.isPresent(); next = oldest()) {
            Candidate candidate = next.get();
            if (candidate.next().afterTransaction() > Math.min(passed, stored) || !due.test(candidate)) {
                return;
            }
            if (!synced) {
                holds.makeDurable();
                synced = true;
            }
            writer.deleteBefore(candidate.next());
        }
    }

    /** The row store replays all after this transaction when it is next opened. */
    private long storedThrough() {
        return LocalHold.read(writer.directory().rows())
                .flatMap(Checkpoint::position)
                .map(Position::completedTransaction)
                .orElse(Long.MAX_VALUE);
    }

    private boolean hasExpired(Candidate candidate, Instant now) {
        return retention
                .age()
                .filter(age -> isYounger(candidate.next(), age, now))
                .isEmpty();
    }

    private static boolean isYounger(SegmentHeader header, Duration age, Instant now) {
        return Duration.between(header.created(), now).compareTo(age) < 0;
    }

    /** Across groups, segments go in the order of their last transactions. */
    private Optional<Candidate> oldest() throws IOException {
        for (GroupWriter group : writer.groups()) {
            int number = group.files().group();
            long first = writer.manifest().groups().get(number).firstSegment();
            Candidate known = candidates.get(number);
            if (first == group.header().segment()) {
                candidates.remove(number);
            } else if (known == null || known.segment() != first) {
                candidates.put(number, new Candidate(group, first, headerAfter(group, first)));
            }
        }
        return candidates.values().stream()
                .min(Comparator.comparingLong(candidate -> candidate.next().afterTransaction()));
    }

    /** A missing or damaged segment is deleted together with the one before it. */
    private SegmentHeader headerAfter(GroupWriter group, long segment) throws IOException {
        for (long next = segment + 1; next < group.header().segment(); next++) {
            try {
                return SegmentReader.header(group.files(), next);
            } catch (NoSuchFileException | LogDamageException unreadable) {
                // Use the next segment's header.
            }
        }
        return group.header();
    }

    private String pause(String cause, Holds holds) {
        String holder = holds.folders().isEmpty()
                ? (retention.age().isEmpty()
                        ? "Retention waits for a named consumer, and there is none."
                        : "No consumer is holding back retention.")
                : "The slowest consumer is " + holds.slowest() + ", which still needs everything after transaction "
                        + holds.transaction() + ".";
        return "Capture is paused: " + cause + ". " + holder
                + " The source now retains the backlog, until there is room again";
    }
}
