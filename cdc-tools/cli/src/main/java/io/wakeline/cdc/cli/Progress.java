package io.wakeline.cdc.cli;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerStatus;
import java.io.Closeable;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows how far long work has come, on standard error: a bar on a terminal, and elsewhere a line every few seconds. */
final class Progress implements BiConsumer<Long, Long>, AutoCloseable {
    private static final Duration LINE_INTERVAL = Duration.ofSeconds(5);

    private final String task;
    private final String unit;
    private @Nullable ProgressBar bar;
    private Deadline nextLine = Deadline.after(LINE_INTERVAL);

    Progress(String task, String unit) {
        this.task = task;
        this.unit = unit;
    }

    /** Follows a logger's loads, until the result is closed. */
    static Closeable ofLoads(ChangeLogger logger) {
        Progress progress = new Progress("Loading", "rows");
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        Future<?> unused = timer.scheduleWithFixedDelay(
                () -> {
                    if (logger.status().state() == LoggerStatus.State.LOADING) {
                        progress.accept(logger.count(Operation.LOAD), -1L);
                    } else {
                        progress.close();
                    }
                },
                300,
                300,
                TimeUnit.MILLISECONDS);
        return () -> {
            timer.shutdownNow();
            progress.close();
        };
    }

    /** The total is -1 if it is not known. */
    @Override
    @SuppressWarnings("SystemConsoleNull") // Console.isTerminal needs Java 22.
    public synchronized void accept(Long done, Long total) {
        if (System.console() != null) {
            if (bar == null) {
                bar = new ProgressBarBuilder()
                        .setTaskName(task)
                        .setUnit(" " + unit, 1)
                        .setInitialMax(total)
                        .setStyle(ProgressBarStyle.ASCII)
                        .setUpdateIntervalMillis(200)
                        .build();
            }
            bar.stepTo(done);
        } else if (nextLine.passed()) {
            nextLine = Deadline.after(LINE_INTERVAL);
            System.err.println(task + ": " + done + (total < 0 ? "" : " of " + total) + " " + unit);
        }
    }

    @Override
    public synchronized void close() {
        if (bar != null) {
            bar.close();
            bar = null;
        }
    }
}
