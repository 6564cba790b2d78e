package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.HandlerTransaction;
import io.wakeline.cdc.extract.Handlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All that a sink of handlers was built with. With no transaction, what a handler does cannot be taken back. */
public record HandlerSettings(
        List<TableHandler> handlers,
        Handlers.Handler<TableNotice> notices,
        @Nullable HandlerTransaction transaction,
        int lanes,
        int batchSize,
        int commitEveryChanges,
        int retries,
        Duration firstPause) {
    private static final int MAX_LANES = 1024;

    public List<String> problems() {
        List<String> problems = new ArrayList<>();
        if (handlers.isEmpty()) {
            problems.add("There is no handler. Call on(...)");
        }
        for (int index = 0; index < handlers.size(); index++) {
            TablePattern own = handlers.get(index).tables();
            if (handlers.subList(0, index).stream()
                    .map(TableHandler::tables)
                    .anyMatch(earlier -> earlier.equals(own)
                            || own.exactName().filter(earlier::matches).isPresent())) {
                problems.add(
                        "The handler for " + own + " would never be called, since an earlier one takes that table");
            }
        }
        if (lanes < 1 || lanes > MAX_LANES) {
            problems.add("There must be 1 to " + MAX_LANES + " lanes");
        } else if (lanes > 1 && transaction != null) {
            problems.add("Handlers that share a transaction have one lane");
        }
        if (batchSize < 1 || commitEveryChanges < 1) {
            problems.add("A batch and a commit must have at least one change");
        }
        if (retries < 0 || firstPause.isNegative()) {
            problems.add("The retries and their pause must not be negative");
        }
        return problems;
    }

    Optional<TableHandler> handlerOf(TableName table) {
        return handlers.stream()
                .filter(handler -> handler.tables().matches(table))
                .findFirst();
    }
}
