package io.wakeline.cdc.logger.internal.requests;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.RegisteredTable;
import io.wakeline.cdc.logger.internal.capture.CaptureProgress;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import io.wakeline.cdc.logger.internal.registration.RegistrationEdits;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.store.Housekeeper;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The folder through which any process sends requests to the holder of the log's lock. A request file is renamed into
 * place. The holder applies it, makes the result durable, writes an answer beside it and deletes it. A posted request
 * gets no answer.
 */
public final class RequestBox {
    static final String REQUEST = ".request";
    static final String POSTED = ".posted";
    static final String ANSWER = ".answer";
    static final int DONE = 0;
    static final int REFUSED = 1;
    static final int INVALID = 2;

    private final Path folder;
    private final LogWriter writer;
    private final CapturedTables tables;
    private final @Nullable StoreFollower store;
    private final @Nullable CaptureProgress progress;
    private final Map<Path, Long> barriers = new HashMap<>();

    /**
     * {@code store} and {@code progress} are null if no logger is running: the row store is not open then, and there is
     * no source to catch up with.
     */
    public RequestBox(
            LogWriter writer,
            CapturedTables tables,
            @Nullable StoreFollower store,
            @Nullable CaptureProgress progress) {
        this.progress = progress;
        this.folder = writer.directory().requests();
        this.writer = writer;
        this.tables = tables;
        this.store = store;
    }

    /** Applies the pending requests. Call it between transactions. */
    public void serve() {
        try {
            List<Path> files = Files.exists(folder) ? DurableFiles.list(folder) : List.of();
            barriers.keySet().retainAll(files);
            // Posted requests go first: their names have no timestamp, and a cancel must see the loads that were
            // requested before it.
            for (Path file : files.stream()
                    .sorted(Comparator.comparing(each -> !each.toString().endsWith(POSTED)))
                    .toList()) {
                String name = String.valueOf(file.getFileName());
                byte[] answer = name.endsWith(REQUEST) || name.endsWith(POSTED) ? apply(file) : null;
                if (answer != null) {
                    writer.flush();
                    if (name.endsWith(REQUEST)) {
                        DurableFiles.replace(file.resolveSibling(name.replace(REQUEST, ANSWER)), answer);
                    }
                    Files.deleteIfExists(file);
                    barriers.remove(file);
                }
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("serve the requests in " + folder, failure);
        }
    }

    /** Applies a request and returns its answer, or null if there is no answer yet. */
    private byte @Nullable [] apply(Path file) throws IOException {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(file);
        } catch (NoSuchFileException withdrawn) {
            return null;
        }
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
                requireMatches(reload.tables(), table -> true, "No table in the log matches ");
                requireMatches(
                        reload.tables(),
                        table -> !table.terms().eventsOnly(),
                        "A table that is registered with eventsOnly is never loaded: ");
            } else if (request instanceof Request.Cancel cancel) {
                requireMatches(
                        cancel.tables(),
                        LoadRequests::isCancellable,
                        "No load has begun or been asked for of a table that matches ");
            } else if (request instanceof Request.Purge purge) {
                Optional.ofNullable(store).ifPresent(StoreFollower::commit);
                new Housekeeper(writer).requireAllRead(purge.transaction());
                purgeClosedRowStore();
            } else if (request instanceof Request.CatchUp catchUp) {
                if (progress == null
                        || !progress.isConfirmed(barriers.computeIfAbsent(file, unused -> progress.requestBarrier()))) {
                    return null;
                }
                if (catchUp.demand() == Request.CatchUp.Demand.EVERY_TABLE) {
                    progress.throwIfProblems();
                }
            }
        } catch (WakelineException refusal) {
            return refused(refusal);
        }
        // From here on, a failure is a failure of the log itself, and stops the writer.
        tables.registrations(book);
        // The exception is a lack of space for the row store's copy, which only fails the purge.
        Optional<WakelineException> notErased =
                request instanceof Request.Purge ? tables.wholeRows().purge() : Optional.empty();
        if (notErased.isPresent()) {
            return refused(notErased.get());
        }
        carryOut(request);
        return new byte[] {DONE};
    }

    private static byte[] refused(WakelineException refusal) {
        ByteWriter answer = new ByteWriter();
        answer.write(refusal instanceof ConfigurationException ? INVALID : REFUSED);
        answer.writeText(String.valueOf(refusal.getMessage()));
        return answer.toByteArray();
    }

    private void purgeClosedRowStore() {
        if (store == null
                && (tables.wholeRows().mayHoldLeftovers()
                        || !StoreFollower.purgeClosed(writer.directory().rows()))) {
            throw new WakelineException(
                    "Nothing was purged, because only a running logger can erase dropped tables and columns, or removed rows, from this row store. Start it");
        }
    }

    private void requireMatches(List<TablePattern> patterns, Predicate<LoggedTable> counts, String lack) {
        ConfigurationException.throwIfAny(patterns.stream()
                .filter(pattern -> tables.all().stream()
                        .filter(counts)
                        .map(LoggedTable::name)
                        .noneMatch(pattern::matches))
                .map(pattern -> lack + pattern)
                .toList());
    }

    private void carryOut(Request request) {
        LoadRequests loads = new LoadRequests(writer, tables);
        if (request instanceof Request.Move move && move.status() != CaptureRegistration.Status.ACTIVE) {
            Set<String> stopped = tables.registrations().list().stream()
                    .filter(registered -> !registered.isCaptured())
                    .map(RegisteredTable::name)
                    .collect(Collectors.toSet());
            tables.all().stream()
                    .filter(table -> stopped.contains(table.schema().registration())
                            && !(table.state() instanceof TableState.Suspended))
                    .forEach(table ->
                            tables.enter(table, new TableState.Suspended("its registration is " + move.status())));
            tables.commit();
        } else if (request instanceof Request.Reload reload && reload.tables().isEmpty()) {
            loads.reloadAll();
        } else if (request instanceof Request.Reload reload) {
            loads.reload(anyOf(reload.tables()));
        } else if (request instanceof Request.Cancel cancel) {
            loads.cancel(anyOf(cancel.tables()));
        } else if (request instanceof Request.LoadFor load) {
            loads.add(load.request());
        } else if (request instanceof Request.Purge) {
            new Housekeeper(writer).purge();
        } else if (request instanceof Request.SwitchFiles) {
            writer.switchFiles();
        }
    }

    private static Predicate<TableName> anyOf(List<TablePattern> patterns) {
        return table -> patterns.stream().anyMatch(pattern -> pattern.matches(table));
    }
}
