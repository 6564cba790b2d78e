package io.wakeline.cdc.extract.internal.handle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.HandlerTransaction;
import io.wakeline.cdc.extract.internal.publish.Failures;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives each change to the collectors of its table's handlers, runs the calls that those make, and asks for a commit every so many changes. */
public abstract class HandlerSink implements ChangeSink.Selective, CommitTiming {
    /** A transaction above either limit reaches even the handlers of whole transactions in parts. */
    private static final int MAX_WHOLE_CHANGES = 50_000;

    private static final long MAX_WHOLE_BYTES = 16 << 20;

    /** What one opening has. */
    private final class Run {
        final Thread owner = Thread.currentThread();
        final SinkContext.Failures failures;
        final Lanes lanes;
        final Attempts attempts;
        final Map<TableHandler, Collector> collectors =
                Maps.toMap(settings.handlers(), handler -> handler.collector().get());
        final boolean keepsTransactionsWhole = collectors.values().stream().anyMatch(Collector::keepsTransactionsWhole);
        final Map<TableName, List<Collector>> routes = new HashMap<>();
        final Collector.Calls calls = this::submit;
        long uncommitted;

        // Of the open source transaction, since the last commit.
        long changes;
        long bytes;

        /** Whether the publisher is looking for a bad change in what has come since the last commit. */
        boolean suspect;

        Run(SinkContext context) {
            failures = context.failures();
            lanes = new Lanes(context.instance(), settings.lanes());
            attempts = new Attempts(settings, context);
        }

        List<Collector> routeOf(TableName table) {
            return routes.computeIfAbsent(
                    table,
                    name -> settings.handlersOf(name).stream()
                            .map(handler -> requireNonNull(collectors.get(handler)))
                            .toList());
        }

        void submit(Call call, Supplier<List<Object>> keys) {
            lanes.submit(keys, call::bytes, suspect ? () -> attempts.runAlone(call) : () -> attempts.run(call));
        }

        /** Has what these collectors hold handled, up to the first change that fails. */
        void finish(Predicate<Collector> which) {
            collectors.values().stream().filter(which).forEach(collector -> collector.flush(calls));
            lanes.drain();
            if (attempts.hasFailed()) {
                // The checkpoint moves up to that change, so every handler has to get all before it.
                collectors.values().forEach(collector -> collector.flush(calls));
                lanes.drain();
                attempts.throwIfFailed();
            }
        }

        void throwIfFailed() {
            if (attempts.hasFailed()) {
                finish(collector -> true);
            }
        }

        boolean isTooLargeToKeepWhole() {
            return changes > MAX_WHOLE_CHANGES || bytes > MAX_WHOLE_BYTES;
        }
    }

    private final HandlerSettings settings;
    private final Optional<HandlerTransaction> transaction;
    private volatile @Nullable Run run;

    public static ChangeSink of(HandlerSettings settings) {
        return settings.transaction() == null ? new WithoutTransaction(settings) : new InTransaction(settings);
    }

    private static final class WithoutTransaction extends HandlerSink implements Irrevocable {
        WithoutTransaction(HandlerSettings settings) {
            super(settings);
        }
    }

    private static final class InTransaction extends HandlerSink implements Batching {
        InTransaction(HandlerSettings settings) {
            super(settings);
        }

        /** A transaction's handlers still get all of it at its end, and each of their calls is then tried by itself. */
        @Override
        public void writeAlone(Change change) {
            Run open = super.run();
            open.finish(collector -> !collector.keepsTransactionsWhole());
            open.suspect = true;
            write(change);
            open.finish(collector -> !collector.keepsTransactionsWhole());
            open.suspect = open.keepsTransactionsWhole;
        }
    }

    private HandlerSink(HandlerSettings settings) {
        this.settings = settings;
        this.transaction = Optional.ofNullable(settings.transaction());
    }

    @Override
    public synchronized Optional<Checkpoint> open(SinkContext context) {
        if (run != null) {
            throw new ConfigurationException("These handlers are in use. Build a sink for each instance");
        }
        run = new Run(context);
        return transaction.map(own -> own.open(context));
    }

    @Override
    public void write(Change change) {
        Run open = run();
        List<Collector> route = open.routeOf(change.table());
        if (route.isEmpty()) {
            return;
        } else if (open.keepsTransactionsWhole && open.isTooLargeToKeepWhole()) {
            // The publisher has not made the commit that was asked for, as it cannot inside a chunk in direct mode.
            // Hand the changes over anyway, to bound memory.
            open.finish(collector -> true);
            open.changes = 0;
            open.bytes = 0;
        }
        open.uncommitted++;
        open.changes++;
        open.bytes += Call.sizeOf(change);
        for (Collector collector : route) {
            collector.add(change, open.calls);
        }
        open.throwIfFailed();
    }

    @Override
    public void endTransaction() {
        Run open = run();
        open.changes = 0;
        open.bytes = 0;
        if (open.keepsTransactionsWhole) {
            open.collectors.values().forEach(collector -> collector.endTransaction(open.calls));
            open.throwIfFailed();
        }
    }

    @Override
    public void markTransactionPartial() {
        run().collectors.values().forEach(Collector::markTransactionPartial);
    }

    /** A notice that no handler takes splits no transaction. */
    @Override
    public void notice(TableNotice notice) {
        List<NoticeHandler> handlers = settings.notices().stream()
                .filter(handler -> handler.takes(notice))
                .toList();
        run().finish(collector -> !handlers.isEmpty() || !collector.keepsTransactionsWhole());
        try {
            for (NoticeHandler handler : handlers) {
                handler.function().handle(notice);
            }
        } catch (RetryableException lost) {
            throw lost;
        } catch (Exception failure) {
            throw new WakelineException(
                    "The handler of notices failed on the " + notice + ": " + Failures.describe(failure), failure);
        }
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        Run open = run();
        if (checkpoint
                .position()
                .filter(reached -> reached.completedTransaction() == reached.transaction())
                .isPresent()) {
            endTransaction();
        }
        open.finish(collector -> true);
        open.failures.flushDeadLetters();
        transaction.ifPresent(own -> own.commit(checkpoint));
        open.uncommitted = 0;
        open.changes = 0;
        open.bytes = 0;
        open.suspect = false;
    }

    /** Closing rolls back. */
    @Override
    public void abort() {
        run().attempts.fail(new RetryableException("The handlers were aborted."));
    }

    /** An instance that was refused these handlers closes them too. */
    @Override
    public void close() {
        Run ending = run;
        if (ending != null && ending.owner.equals(Thread.currentThread())) {
            abort();
            ending.lanes.close();
            run = null;
            transaction.ifPresent(HandlerTransaction::close);
        }
    }

    @Override
    public void cancel() {
        Run running = run;
        if (running != null) {
            running.attempts.fail(new RetryableException("The handlers were cancelled."));
            running.lanes.interrupt();
            transaction.ifPresent(HandlerTransaction::cancel);
        }
    }

    @Override
    public List<String> check() {
        return transaction.map(HandlerTransaction::check).orElse(List.of());
    }

    @Override
    public List<String> check(SinkContext context, List<PlannedTable> tables) {
        return tables.stream()
                .flatMap(table -> settings.mismatches(table.schema()).stream())
                .toList();
    }

    @Override
    public List<String> warnings(TableSchema table) {
        return settings.warnings(table);
    }

    @Override
    public List<String> tables() {
        return settings.tables();
    }

    @Override
    public Need commitNeed() {
        Run open = run();
        if (open.keepsTransactionsWhole ? open.isTooLargeToKeepWhole() : open.changes > settings.commitEveryChanges()) {
            return Need.SOON;
        }
        boolean wanted = transaction.filter(HandlerTransaction::wantsCommit).isPresent();
        return wanted || open.uncommitted >= settings.commitEveryChanges() ? Need.AFTER_TRANSACTION : Need.NONE;
    }

    private Run run() {
        return requireNonNull(run, "The sink is not open");
    }
}
