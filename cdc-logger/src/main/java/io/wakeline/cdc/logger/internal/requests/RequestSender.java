package io.wakeline.cdc.logger.internal.requests;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.internal.DirectoryLock;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.store.StorageSettings;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.UUID;

/**
 * Puts requests into the {@link RequestBox}. If no logger is running, a sender that waits for an answer takes the lock
 * and serves the requests itself.
 */
public final class RequestSender {
    private static final Duration POLL = Duration.ofMillis(20);

    private RequestSender() {}

    /** Leaves a request for the logger without waiting. Posting an identical request replaces the earlier one. */
    public static void post(LogDirectory directory, Request request) {
        byte[] bytes = Checksummed.wrap(request::write);
        try {
            DurableFiles.createDirectories(directory.requests());
            DurableFiles.replace(
                    directory.requests().resolve(UUID.nameUUIDFromBytes(bytes) + RequestBox.POSTED), bytes);
        } catch (IOException failure) {
            throw WakelineException.cannot("leave a request in " + directory.requests(), failure);
        }
    }

    /** Sends a request and waits for its answer. Returns false for a catch-up request if no logger is running. */
    public static boolean send(LogDirectory directory, Request request, Duration timeout) {
        boolean needsLogger = request instanceof Request.CatchUp;
        if (needsLogger && !directory.hasRunningLogger()) {
            return false;
        }
        String name = String.format(Locale.ROOT, "%020d-%s", Micros.of(Instant.now()), UUID.randomUUID());
        Path answer = directory.requests().resolve(name + RequestBox.ANSWER);
        Path file = directory.requests().resolve(name + RequestBox.REQUEST);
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
                            "The logger is busy. The request stays queued, and takes effect after the current transaction");
                }
                Threads.sleep(Deadline.after(POLL));
            }
            ByteReader in = new ByteReader(Files.readAllBytes(answer));
            Files.delete(answer);
            int outcome = in.readByte();
            if (outcome != RequestBox.DONE) {
                throw outcome == RequestBox.INVALID
                        ? new ConfigurationException(in.readText())
                        : new WakelineException(in.readText());
            }
            return true;
        } catch (IOException failure) {
            throw WakelineException.cannot("send a request through " + directory.requests(), failure);
        }
    }

    private static boolean serveIfUnlocked(LogDirectory directory, Path request) throws IOException {
        try (DirectoryLock turn = directory.tryTurn().orElse(null);
                DirectoryLock lock = turn == null
                        ? null
                        : DirectoryLock.tryAcquire(directory.root()).orElse(null)) {
            if (lock == null) {
                return false;
            }
            try (LogWriter writer = LogWriter.open(directory, StorageSettings.defaults(), LogId.random())) {
                new RequestBox(writer, new CapturedTables(writer, GroupDefinitions.none()), null, null).serve();
            } catch (WakelineException failure) {
                // Withdraw the failed request, so that it does not take effect unexpectedly at a later start.
                Files.deleteIfExists(request);
                throw failure;
            }
            return true;
        }
    }
}
