package io.wakeline.cdc.cli;

import io.wakeline.cdc.WakelineException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Turns SIGTERM and SIGINT into an interrupt of the command, which then closes what it opened and sets the exit status. */
final class Termination {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static volatile boolean requested;

    private Termination() {}

    static void run(IntSupplier command) {
        Thread main = Thread.currentThread();
        CompletableFuture<Integer> status = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (!status.isDone()) {
                requested = true;
                main.interrupt();
                Runtime.getRuntime()
                        .halt(status.completeOnTimeout(Main.FAILURE, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                                .join());
            }
        }));
        try {
            status.complete(command.getAsInt());
        } finally {
            status.complete(Main.FAILURE);
        }
        System.exit(status.join());
    }

    /** Runs work that has no end of its own, for which a signal is the normal way to stop. */
    static void untilSignalled(Runnable work) {
        try {
            work.run();
        } catch (WakelineException failure) {
            if (!requested) {
                throw failure;
            }
        }
    }
}
