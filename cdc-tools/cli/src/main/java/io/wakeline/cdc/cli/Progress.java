package io.wakeline.cdc.cli;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.spi.Deadline;
import java.io.Closeable;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows how far long work has come, on standard error: a bar on a terminal, and elsewhere a line every few seconds. */
final class Progress implements BiConsumer<Long, Long>, AutoCloseable {
    private static final Duration LINE_INTERVAL = Duration.ofSeconds(5);

    private String task;
    private final String unit;
    private @Nullable ProgressBar bar;
    private Deadline nextLine = Deadline.after(LINE_INTERVAL);

    Progress(String task, String unit) {
        this.task = task;
        this.unit = unit;
    }

    /** Follows the load that has come furthest, until the result is closed. */
    static Closeable ofLoads(Pipeline pipeline) {
        Progress progress = new Progress("Loading", "rows");
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        Future<?> unused = timer.scheduleWithFixedDelay(
                () -> {
                    Pipeline.Status status = pipeline.status();
                    Stream.concat(
                                    status.logger().stream().map(LoggerStatus::loads),
                                    status.instances().stream().map(PublisherStatus::loads))
                            .flatMap(List::stream)
                            .max(Comparator.comparingLong(LoadStatus::rows))
                            .ifPresentOrElse(progress::show, progress::close);
                },
                300,
                300,
                TimeUnit.MILLISECONDS);
        return () -> {
            timer.shutdownNow();
            progress.close();
        };
    }

    private synchronized void show(LoadStatus load) {
        String next = "Loading " + load.table() + " (" + load.cause() + ")";
        if (!next.equals(task)) {
            close();
            task = next;
        }
        accept(load.rows(), load.estimate().orElse(-1));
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
            bar.maxHint(total).stepTo(done);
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
