package io.wakeline.cdc.logger.internal.requests;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.RegisteredTable;
import io.wakeline.cdc.logger.internal.capture.CaptureProgress;
import io.wakeline.cdc.logger.internal.capture.Recorder;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import io.wakeline.cdc.logger.internal.registration.RegistrationEdits;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.store.StorageSettings;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.ByteReader;
import io.wakeline.cdc.spi.io.ByteWriter;
import io.wakeline.cdc.spi.io.Checksummed;
import io.wakeline.cdc.spi.io.DirectoryLock;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The folder through which anyone asks things of the holder of the log's lock. A request is renamed into place; the
 * holder applies it, makes that durable, puts an answer beside it and deletes it. With no logger running, whoever asks for a change
 * takes the lock and is the holder.
 */
public final class RequestBox {
    private static final String REQUEST = ".request";
    private static final String ANSWER = ".answer";
    private static final Duration POLL = Duration.ofMillis(20);
    private static final int DONE = 0;
    private static final int REFUSED = 1;
    private static final int MISTAKEN = 2;

    private final Path folder;
    private final LogWriter writer;
    private final Recorder recorder;
    private final CapturedTables tables;

    private final @Nullable CaptureProgress progress;
    private final Map<Path, Long> barriers = new HashMap<>();

    /** With no progress, there is no source to catch up with. */
    public RequestBox(LogWriter writer, Recorder recorder, @Nullable CaptureProgress progress) {
        this.progress = progress;
        this.folder = writer.directory().requests();
        this.writer = writer;
        this.recorder = recorder;
        this.tables = recorder.tables();
    }

    /** Returns false for a catch-up that no logger is there to answer. */
    public static boolean send(LogDirectory directory, Request request, Duration timeout) {
        boolean needsLogger = request instanceof Request.CatchUp;
        if (needsLogger && !directory.hasRunningLogger()) {
            return false;
        }
        String name = String.format(Locale.ROOT, "%020d-%s", Micros.of(Instant.now()), UUID.randomUUID());
        Path answer = directory.requests().resolve(name + ANSWER);
        Path file = directory.requests().resolve(name + REQUEST);
        Deadline deadline = Deadline.after(timeout);
        try {
            DurableFiles.createDirectories(directory.requests());
            DurableFiles.replace(file, Checksummed.wrap(request::write));
            while (!Files.exists(answer) && (needsLogger || !serveIfUnlocked(directory, file))) {
                if (needsLogger && (deadline.passed() || !directory.hasRunningLogger())) {
                    Files.deleteIfExists(file);
                    throw deadline.passed()
                            ? new RetryableException("The logger has not caught up after " + timeout)
                            : new WakelineException("The logger ended before it caught up");
                } else if (deadline.passed()) {
                    throw new WakelineException(
                            "The logger is busy. The request stays queued, and takes effect after the present transaction or load");
                }
                Threads.sleep(Deadline.after(POLL));
            }
            ByteReader in = new ByteReader(Files.readAllBytes(answer));
            Files.delete(answer);
            int outcome = in.readByte();
            if (outcome != DONE) {
                throw outcome == MISTAKEN
                        ? new ConfigurationException(in.readText())
                        : new WakelineException(in.readText());
            }
            return true;
        } catch (IOException failure) {
            throw WakelineException.cannot("send a request through " + directory.requests(), failure);
        }
    }

    /** Applies what is waiting, between transactions. Returns whether anything was applied. */
    public boolean serve() {
        try {
            List<Path> files = Files.exists(folder) ? DurableFiles.list(folder) : List.of();
            barriers.keySet().retainAll(files);
            boolean applied = false;
            for (Path file : files.stream()
                    .filter(each -> each.toString().endsWith(REQUEST))
                    .toList()) {
                byte[] answer = apply(file);
                if (answer != null) {
                    writer.flush();
                    DurableFiles.replace(
                            file.resolveSibling(
                                    String.valueOf(file.getFileName()).replace(REQUEST, ANSWER)),
                            answer);
                    Files.deleteIfExists(file);
                    barriers.remove(file);
                    applied = true;
                }
            }
            return applied;
        } catch (IOException failure) {
            throw WakelineException.cannot("serve the requests in " + folder, failure);
        }
    }

    private static boolean serveIfUnlocked(LogDirectory directory, Path request) throws IOException {
        Optional<DirectoryLock> lock = DirectoryLock.tryAcquire(directory.root());
        if (lock.isPresent()) {
            try (LogWriter writer = LogWriter.open(directory, lock.get(), StorageSettings.defaults())) {
                new RequestBox(writer, new Recorder(writer, GroupDefinitions.none()), null).serve();
            } catch (WakelineException failure) {
                // It must not take effect at some later start, when nobody expects it.
                Files.deleteIfExists(request);
                throw failure;
            }
        }
        return lock.isPresent();
    }

    /** Null if the answer has to wait. */
    private byte @Nullable [] apply(Path file) throws IOException {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(file);
        } catch (NoSuchFileException withdrawn) {
            return null;
        }
        ByteWriter answer = new ByteWriter();
        RegistrationBook book = tables.registrations().book();
        Request request;
        try {
            request = Request.read(
                    Checksummed.unwrap(bytes).orElseThrow(() -> new WakelineException("The request is damaged")));
            if (request instanceof Request.Register register) {
                book = RegistrationEdits.register(book, register.registration());
            } else if (request instanceof Request.Move move) {
                book = RegistrationEdits.move(book, move.registration(), move.status());
            } else if (request instanceof Request.Reload reload) {
                ConfigurationException.throwIfAny(reload.tables().stream()
                        .filter(pattern ->
                                tables.all().stream().map(LoggedTable::name).noneMatch(pattern::matches))
                        .map(pattern -> "No table in the log matches " + pattern)
                        .toList());
            } else if (request instanceof Request.CatchUp) {
                if (progress == null
                        || !progress.isConfirmed(barriers.computeIfAbsent(file, unused -> progress.requestBarrier()))) {
                    return null;
                }
                progress.throwIfProblems();
            }
        } catch (WakelineException refusal) {
            answer.write(refusal instanceof ConfigurationException ? MISTAKEN : REFUSED);
            answer.writeText(String.valueOf(refusal.getMessage()));
            return answer.toByteArray();
        }
        // From here on a failure is the log's own, and ends the writer.
        tables.registrations(book);
        if (request instanceof Request.Move move && move.status() != CaptureRegistration.Status.ACTIVE) {
            Set<String> stopped = tables.registrations().list().stream()
                    .filter(registered -> !registered.isCaptured())
                    .map(RegisteredTable::name)
                    .collect(Collectors.toSet());
            tables.all().stream()
                    .filter(table -> stopped.contains(table.schema().registration()))
                    .forEach(table -> tables.stale(table.name(), LoggedTable.REGISTRATION + "is " + move.status()));
        } else if (request instanceof Request.Reload reload && reload.tables().isEmpty()) {
            tables.reloadAll();
        } else if (request instanceof Request.Reload reload) {
            tables.all().stream()
                    .map(LoggedTable::name)
                    .filter(table -> reload.tables().stream().anyMatch(pattern -> pattern.matches(table)))
                    .forEach(table -> tables.reload(table, LoggedTable.ASKED_FOR));
        } else if (request instanceof Request.SwitchFiles) {
            writer.switchFiles();
        }
        recorder.commitNotices();
        answer.write(DONE);
        return answer.toByteArray();
    }
}
