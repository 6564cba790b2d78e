package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SourceLease;

/** Renews a lease on its own thread, since the sink may block the publisher's thread. */
final class Renewal implements AutoCloseable {
    private final SourceLease lease;
    private final Guarded waiting = new Guarded();
    private final Thread thread;
    private volatile Deadline sureUntil;
    private volatile boolean ended;

    /** The lease must have just been acquired. */
    Renewal(String instance, SourceLease lease) {
        this.lease = lease;
        this.sureUntil = Deadline.now();
        this.thread = Threads.create("lease-" + instance, () -> {
            while (!waiting.await(Deadline.after(lease.renewalInterval()), () -> ended) && renew()) {
                // The loop condition renews the lease.
            }
        });
        thread.start();
    }

    /** If the last renewal is too old, as after the process was paused, checks with the server before answering. */
    boolean isHeld() {
        return !ended && (!sureUntil.passed() || renew());
    }

    boolean renew() {
        Deadline until = Deadline.after(lease.renewalInterval().multipliedBy(2));
        if (!ended && lease.renew()) {
            sureUntil = until;
        } else {
            ended = true;
        }
        return !ended;
    }

    /** Releases the lease. */
    @Override
    public void close() {
        try (Guarded.Held held = waiting.enter()) {
            ended = true;
        }
        lease.close();
        Threads.awaitEnd(thread, Deadline.never());
    }
}
