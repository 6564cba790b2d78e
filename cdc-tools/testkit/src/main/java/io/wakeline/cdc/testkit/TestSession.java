package io.wakeline.cdc.testkit;

import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Replays a test source's history. It surveys and loads the tables as they are at its own position, so it cannot race
 * with a test's writes.
 */
final class TestSession implements SourceSession {
    private static final Duration IDLE_WAIT = Duration.ofMillis(5);

    private final TestSource source;
    private final Tables tables;
    private final TestChunks chunks;
    private int position;
    private boolean idle;
    private long barrier;
    private int barrierPosition;

    TestSession(TestSource source, List<TestSource.Committed> past) {
        this.source = source;
        this.tables = Tables.after(past);
        this.position = past.size();
        this.chunks = new TestChunks(source, () -> position, tables);
    }

    @Override
    public Survey survey(Predicate<TableName> wanted) {
        return Survey.of(tables.schemas().stream()
                .filter(schema -> wanted.test(schema.table()))
                .toList());
    }

    @Override
    public void follow(Set<TableName> names, ChangeWriter out) {
        commit(out);
    }

    @Override
    public boolean poll(ChangeWriter out) {
        if (chunks.tryMarker(out)) {
            idle = false;
            return true;
        } else if (position >= barrierPosition) {
            out.barrier(barrier);
        }
        Optional<TestSource.Committed> next = source.await(position, idle ? IDLE_WAIT : Duration.ZERO);
        idle = next.isEmpty();
        if (next.isPresent()) {
            out.begin(next.get().time(), position);
            out.identify(new SourceTransaction(Integer.toString(position + 1), Integer.toString(position + 1)));
            next.get().steps().forEach(step -> tables.apply(step, out));
            position++;
            commit(out);
        }
        return !idle;
    }

    @Override
    public Optional<ChunkReader> chunks() {
        return Optional.of(chunks);
    }

    @Override
    public void barrier(long id) {
        barrier = id;
        barrierPosition = source.size();
        idle = false;
    }

    @Override
    public void acknowledge(byte[] durable) {
        // The history is kept whole, so that a test can start a second logger.
    }

    @Override
    public void close() {
        // It holds nothing.
    }

    private void commit(ChangeWriter out) {
        out.commit(ByteBuffer.allocate(Integer.BYTES).putInt(position).array());
    }
}
