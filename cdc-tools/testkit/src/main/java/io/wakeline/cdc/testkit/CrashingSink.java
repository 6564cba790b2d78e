package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;

/** Lets a sink die once in a write, once before a commit and once after one, with no abort, and builds a new one each time. */
final class CrashingSink implements ChangeSink {
    private final Supplier<ChangeSink> factory;
    private ChangeSink sink;
    private int writes;
    private int commits;
    private int crashes;

    CrashingSink(Supplier<ChangeSink> factory) {
        this.factory = factory;
        this.sink = factory.get();
    }

    int crashes() {
        return crashes;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) throws IOException {
        sink = factory.get();
        return sink.open(context);
    }

    @Override
    public void write(Change change) throws IOException {
        sink.write(change);
        crashIf(++writes == 3);
    }

    @Override
    public void notice(TableNotice notice) throws IOException {
        sink.notice(notice);
    }

    @Override
    public void commit(Checkpoint checkpoint) throws IOException {
        crashIf(++commits == 5);
        sink.commit(checkpoint);
        crashIf(commits == 7);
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
    public boolean replaces(TableNotice partition) throws IOException {
        return sink.replaces(partition);
    }

    @Override
    public boolean commitsBefore(TableNotice notice) {
        return sink.commitsBefore(notice);
    }

    @Override
    public CommitNeed commitNeed() {
        return sink.commitNeed();
    }

    private void crashIf(boolean due) {
        if (due) {
            crashes++;
            throw new RetryableException("The contract crashes the sink on purpose.");
        }
    }
}
