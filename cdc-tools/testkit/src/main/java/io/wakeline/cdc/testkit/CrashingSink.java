package io.wakeline.cdc.testkit;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Simulates crashes of a sink after a write, before a commit or after one, without an abort. Builds a new sink after
 * each crash.
 */
final class CrashingSink implements ChangeSink.Batching, ChangeSink.Reloading, CommitTiming {
    /** The points at which a sink can crash. */
    enum Moment {
        AFTER_WRITE,
        BEFORE_COMMIT,
        AFTER_COMMIT
    }

    private final Supplier<ChangeSink> factory;
    private final Predicate<Moment> dies;
    private ChangeSink sink;
    private int crashes;

    CrashingSink(Supplier<ChangeSink> factory, Predicate<Moment> dies) {
        this.factory = factory;
        this.dies = dies;
        this.sink = factory.get();
    }

    /** Returns a sink that crashes once at each {@link Moment}. */
    static CrashingSink thrice(Supplier<ChangeSink> factory) {
        Multiset<Moment> passed = HashMultiset.create();
        return new CrashingSink(factory, moment -> passed.add(moment, 1) == (moment == Moment.AFTER_WRITE ? 2 : 4));
    }

    int crashes() {
        return crashes;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) throws IOException {
        sink = factory.get();
        return sink.open(context);
    }

    /** Before a crash, makes a batching sink apply its buffered changes. */
    @Override
    public void write(Change change) throws IOException {
        if (dies.test(Moment.AFTER_WRITE)) {
            writeAlone(change);
            throw crash();
        }
        sink.write(change);
    }

    @Override
    public void writeAlone(Change change) throws IOException {
        if (sink instanceof Batching batching) {
            batching.writeAlone(change);
        } else {
            sink.write(change);
        }
    }

    @Override
    public void notice(TableNotice notice) throws IOException {
        sink.notice(notice);
    }

    @Override
    public void commit(Checkpoint checkpoint) throws IOException {
        if (dies.test(Moment.BEFORE_COMMIT)) {
            throw crash();
        }
        sink.commit(checkpoint);
        if (dies.test(Moment.AFTER_COMMIT)) {
            throw crash();
        }
    }

    @Override
    public void close() throws IOException {
        sink.close();
    }

    @Override
    public boolean handlesCascades() {
        return sink.handlesCascades();
    }

    @Override
    public boolean keepsState() {
        return sink.keepsState();
    }

    @Override
    public boolean canFollow(TableNotice notice) throws IOException {
        return Reloading.canFollow(sink, notice);
    }

    @Override
    public boolean mayKeepUncommitted() {
        return sink instanceof Reloading copy && copy.mayKeepUncommitted();
    }

    @Override
    public boolean commitsBefore(TableNotice notice) {
        return CommitTiming.of(sink).commitsBefore(notice);
    }

    @Override
    public Need commitNeed() {
        return CommitTiming.of(sink).commitNeed();
    }

    private RetryableException crash() {
        crashes++;
        return new RetryableException("The contract crashes the sink on purpose.");
    }
}
