package io.wakeline.cdc.extract;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.internal.copy.Copies;
import io.wakeline.cdc.extract.internal.copy.Members;
import io.wakeline.cdc.extract.internal.copy.Replays;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitFirstException;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.SinkProvider;
import io.wakeline.cdc.spi.StateEntries;
import io.wakeline.cdc.spi.TableSink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the tables of a {@link TableSink} equal to the source's. The engine groups changes into batches, applies schema
 * changes, partition changes and cascades, and hides unfinished loads from the target's readers. If the sink cannot
 * apply something in place, the engine has the table reloaded instead.
 *
 * <p>The builders wrap each {@code TableSink} in an engine for you. Create one yourself only where a {@link ChangeSink}
 * is required, as in a {@link SinkProvider}.
 */
public class CopyEngine implements ChangeSink.Batching, ChangeSink.Reloading, CommitTiming {
    private final TableSink sink;
    private final CommitTiming timing;
    private final Replays replays = new Replays();
    private @Nullable Copies copies;
    private @Nullable Members members;

    /** Wraps a sink without opening it. */
    public CopyEngine(TableSink sink) {
        this.sink = sink;
        this.timing = CommitTiming.of(sink);
    }

    /** Returns the wrapped sink. */
    public final TableSink sink() {
        return sink;
    }

    @Override
    public final Optional<Checkpoint> open(SinkContext context) {
        Checkpoint stored = ask(() -> sink.open(context));
        replays.opened();
        copies = ask(() -> new Copies(sink, stored, context.instance()));
        members = new Members(sink, context, stored, copies());
        return Optional.of(stored.withState(Checkpoint.Owner.TABLE_SINK, StateEntries.EMPTY)
                .withState(Checkpoint.Owner.MAPS, StateEntries.EMPTY));
    }

    @Override
    public final void write(Change change) {
        apply(change);
    }

    @Override
    public final void writeAlone(Change change) {
        run(copies()::flush);
        apply(change);
        run(copies()::flush);
    }

    @Override
    public final void notice(TableNotice notice) {
        apply(notice);
    }

    @Override
    public final void commit(Checkpoint checkpoint) {
        run(() -> members().commit(checkpoint));
        replays.committed();
    }

    @Override
    public final void reset(Checkpoint checkpoint) {
        run(copies()::discardAllHidden);
        commit(checkpoint);
    }

    @Override
    public final void abort() {
        run(sink::abort);
    }

    @Override
    public final void close() {
        copies = null;
        run(() -> {
            try (Members open = members) {
                members = null;
                sink.close();
            }
        });
    }

    @Override
    public final void cancel() {
        sink.cancel();
    }

    @Override
    public final List<String> check() {
        return sink.check();
    }

    @Override
    public final List<String> check(SinkContext context, List<PlannedTable> tables) {
        return Stream.concat(
                        tables.stream()
                                .flatMap(table -> Members.refusal(sink, table.schema(), context.instance()).stream()),
                        sink.check(context, Members.planned(tables)).stream())
                .toList();
    }

    @Override
    public final boolean keepsState() {
        return true;
    }

    @Override
    public final boolean handlesCascades() {
        return true;
    }

    @Override
    public final boolean canFollow(TableNotice notice) {
        return ask(() -> members().canFollow(notice));
    }

    @Override
    public final boolean mayKeepUncommitted() {
        return !(sink instanceof TableSink.Transactional);
    }

    @Override
    public final Duration flushLatency() {
        return timing.flushLatency();
    }

    @Override
    public final Need commitNeed() {
        Need need = Comparators.max(
                Comparators.max(replays.need(), timing.commitNeed()),
                copies().wantsCommit() ? Need.AFTER_TRANSACTION : Need.NONE);
        return copies().needsWholeTransaction() ? Comparators.min(need, Need.AFTER_TRANSACTION) : need;
    }

    @Override
    public final boolean wantsIdleCommit() {
        return timing.wantsIdleCommit();
    }

    @Override
    public final boolean commitsBefore(TableNotice notice) {
        run(copies()::flush);
        return copies().commitsBefore(notice) || timing.commitsBefore(notice);
    }

    private void apply(LogEntry entry) {
        try {
            run(
                    entry instanceof Change change
                            ? () -> members().write(change)
                            : () -> members().notice((TableNotice) entry));
        } catch (CommitFirstException first) {
            throw replays.commitBefore(entry.position(), first);
        }
        replays.applied(entry.position());
    }

    private interface Question<T> {
        T answer() throws IOException;
    }

    private interface Step {
        void run() throws IOException;
    }

    private void run(Step step) {
        ask(() -> {
            step.run();
            return true;
        });
    }

    private <T> T ask(Question<T> question) {
        try {
            return question.answer();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } catch (ReplayException replay) {
            throw replays.counted(replay);
        }
    }

    private Members members() {
        return requireNonNull(members, "The sink is not open");
    }

    private Copies copies() {
        return requireNonNull(copies, "The sink is not open");
    }
}
