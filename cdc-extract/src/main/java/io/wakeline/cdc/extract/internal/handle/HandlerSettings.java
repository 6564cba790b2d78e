package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.RowMismatchException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.HandlerTransaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that a sink of handlers was built with. With no transaction, what a handler does cannot be taken back. */
public record HandlerSettings(
        List<TableHandler> handlers,
        List<NoticeHandler> notices,
        @Nullable HandlerTransaction transaction,
        int lanes,
        int batchSize,
        int commitEveryChanges,
        int retries,
        Duration firstPause) {
    private static final int MAX_LANES = 1024;

    public List<String> problems() {
        List<String> problems = new ArrayList<>();
        if (tables().isEmpty()) {
            problems.add("There is no handler. Call on(...)");
        } else if (handlers.stream().anyMatch(handler -> handler.uses().isEmpty())) {
            problems.add("A handler of transactions or keys needs at least one table");
        }
        List<TablePattern> exclusive = handlers.stream()
                .filter(TableHandler::exclusive)
                .map(handler -> handler.uses().get(0).tables())
                .toList();
        for (int index = 0; index < exclusive.size(); index++) {
            TablePattern own = exclusive.get(index);
            if (exclusive.subList(0, index).stream()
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

    List<String> tables() {
        return Stream.concat(
                        handlers.stream()
                                .flatMap(handler -> handler.uses().stream())
                                .map(RowUse::tables),
                        notices.stream().flatMap(handler -> handler.tables().stream()))
                .map(TablePattern::toString)
                .distinct()
                .toList();
    }

    /** The handlers that get a table's changes. */
    List<TableHandler> handlersOf(TableName table) {
        List<TableHandler> found = new ArrayList<>();
        for (TableHandler handler : handlers) {
            if (handler.takes(table) && !(handler.exclusive() && found.stream().anyMatch(TableHandler::exclusive))) {
                found.add(handler);
            }
        }
        return found;
    }

    /** Why its handlers cannot read a table's rows. */
    List<String> mismatches(TableSchema table) {
        List<String> mismatches = new ArrayList<>();
        for (RowUse use : usesOf(table)) {
            try {
                List<String> unused = use.columns().apply(table);
            } catch (RowMismatchException mismatch) {
                mismatches.add(String.valueOf(mismatch.getMessage()));
            }
        }
        return mismatches;
    }

    /** Empty unless a handler could not read a deleted row of this table. */
    List<String> warnings(TableSchema table) {
        List<String> lacking = table.identity().isEmpty() || !mismatches(table).isEmpty()
                ? List.of()
                : usesOf(table).stream()
                        .flatMap(use -> use.lackingInOldRows(table).stream())
                        .distinct()
                        .toList();
        return lacking.isEmpty()
                ? List.of()
                : List.of("A delete from " + table.table() + " carries only " + String.join(", ", table.identity())
                        + ", and a handler's rows or keys also need " + String.join(", ", lacking)
                        + ". If that handler reads a deleted row or an updated row's old values, the instance will stop there."
                        + (table.beforeImageRemedy().isEmpty()
                                ? ""
                                : " To have whole old rows, run at the source: " + table.beforeImageRemedy()));
    }

    private List<RowUse> usesOf(TableSchema table) {
        return handlersOf(table.table()).stream()
                .flatMap(handler -> handler.uses().stream())
                .filter(use -> use.tables().matches(table.table()))
                .toList();
    }
}
