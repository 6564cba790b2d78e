package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SourceLease;

/** Keeps a lease alive on a thread of its own, since the publisher's may be held up by its sink. */
final class Renewal implements AutoCloseable {
    private final SourceLease lease;
    private final Guarded waiting = new Guarded();
    private final Thread thread;
    private volatile Deadline sureUntil;
    private volatile boolean ended;

    /** The lease has just been acquired. */
    Renewal(String instance, SourceLease lease) {
        this.lease = lease;
        this.sureUntil = Deadline.now();
        this.thread = Threads.create("lease-" + instance, () -> {
            while (!waiting.await(Deadline.after(lease.renewalInterval()), () -> ended) && renew()) {
                // The condition does the work.
            }
        });
        thread.start();
    }

    /** A process that was paused finds its last renewal too old, and asks before it does anything else. */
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

    /** Gives the lease up. */
    @Override
    public void close() {
        try (Guarded.Held held = waiting.enter()) {
            ended = true;
        }
        lease.close();
        Threads.awaitEnd(thread, Deadline.never());
    }
}
