package io.wakeline.cdc.testing;

import java.util.List;
import java.util.Set;

/** Finds the threads that have been started since it was made, whatever their names. */
public final class ThreadWatch {
    private final Set<Thread> before = Thread.getAllStackTraces().keySet();

    /** The names of those that still run. */
    public List<String> started() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .map(Thread::getName)
                .toList();
    }
}
