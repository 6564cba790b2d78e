package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.extract.internal.read.Replay;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides what becomes of the changes that an instance cannot deliver, for as long as it runs. It passes over those that
 * it was told to skip. With a dead-letter sink, it also passes over each that its sink has refused, when that comes again.
 */
final class BadChanges implements SinkContext.Failures, Closeable {
    /** Each refusal has all that was uncommitted delivered again. */
    private static final int MAX_REFUSED_PER_COMMIT = 1000;

    /** One change to pass over, and the user's request for that, if there was one. */
    private static final class Pass {
        final String id;
        final SkipFiles.@Nullable Request request;

        /** Whether a commit has gone past it. In direct mode a load may start again, so a loaded row's lasts until that ends. */
        boolean done;

        Pass(String id, SkipFiles.@Nullable Request request) {
            this.id = id;
            this.request = request;
        }
    }

    private final InstanceSettings settings;
    private final InstanceProgress progress;
    private final SkipFiles files;
    private final @Nullable DeadLetters letters;
    private final List<Pass> pending = new ArrayList<>();

    // For one opening of the sink.
    private final ListMultimap<String, Pass> ahead = ArrayListMultimap.create();
    private final Map<Position, Pass> passed = new LinkedHashMap<>();
    private final Map<Position, TableName> loaded = new HashMap<>();
    private @Nullable SinkContext context;
    private BooleanSupplier isHeld = () -> true;

    BadChanges(InstanceSettings settings, InstanceProgress progress) {
        this.settings = settings;
        this.progress = progress;
        this.files = new SkipFiles(settings.folder());
        this.letters = settings.deadLetters()
                .map(sink -> new DeadLetters(settings, sink))
                .orElse(null);
    }

    /** Forgets all from before, since the instance may have run elsewhere. */
    void takeRequests() {
        pending.clear();
        files.take().forEach(request -> pending.add(new Pass(request.id(), request)));
    }

    /** Begins one opening of the sink, which {@link #close} ends. */
    SinkContext open(LogId log, SinkContext.Source source, Tenure tenure) {
        isHeld = tenure::isHeld;
        context = new SinkContext(
                log,
                settings.name(),
                settings.folder().path(),
                new SinkState(settings.folder().state(), ""),
                source,
                this,
                tenure.isShared());
        return context;
    }

    /** Comes before the first entry of that opening. */
    void begin() {
        passed.clear();
        ahead.clear();
        loaded.clear();
        pending.forEach(pass -> ahead.put(pass.id, pass));
    }

    /** That of the last opening. */
    SinkContext context() {
        return requireNonNull(context);
    }

    /** Whether to leave the change out at this stage. */
    boolean passesOver(Refusal.Stage stage, Change change) {
        List<Pass> passes = ahead.isEmpty() ? List.of() : ahead.get(stage.idOf(change, settings));
        if (passes.isEmpty()) {
            return false;
        }
        passed.put(change.position(), passes.remove(0));
        return true;
    }

    void notice(TableNotice notice) {
        if (notice.kind() == TableNotice.Kind.LOADED && !pending.isEmpty()) {
            loaded.put(notice.position(), notice.table());
        }
    }

    @Override
    public boolean deadLetter(Change change, Throwable error) {
        // Don't dead-letter failures caused by shutdown.
        if (letters == null || progress.isCancelled()) {
            return false;
        }
        letters.add(change, error);
        return true;
    }

    /**
     * The same for a sink that has to go back to its last commit. That sink is closed now, so the letter can go to the same
     * database. A change that no map fits has no form that may be shown.
     */
    boolean deadLetterNextTime(ChangeRefusedException refused) throws IOException {
        Refusal.Stage stage = Refusal.stageOf(refused);
        if (letters == null
                || progress.isCancelled()
                || stage == Refusal.Stage.MAP
                || !(refused.entry() instanceof Change change)) {
            return false;
        } else if (pending.stream().filter(pass -> !pass.done).count() >= MAX_REFUSED_PER_COMMIT) {
            throw new WakelineException(
                    "The sink has refused " + MAX_REFUSED_PER_COMMIT
                            + " changes of one commit, which is too many for the dead-letter sink. The last: "
                            + refused.getMessage(),
                    refused);
        }
        try (Closeable closing = this) {
            letters.add(
                    change, refused instanceof Refusal && refused.getCause() != null ? refused.getCause() : refused);
            flushDeadLetters();
        }
        pending.add(new Pass(stage.idOf(change, settings), null));
        return true;
    }

    @Override
    public void pause(Duration time, WakelineException why) {
        progress.enter(PublisherStatus.State.RETRYING, why);
        progress.pause(time);
        if (progress.isStopping() || !isHeld.getAsBoolean()) {
            throw new RetryableException(String.valueOf(why.getMessage()), why);
        }
    }

    /** Keeps the dead letters that wait within bounds. */
    void tidy() {
        if (letters != null && letters.isFull()) {
            flushDeadLetters();
        }
    }

    /** Has to come before a checkpoint is stored. */
    @Override
    public void flushDeadLetters() {
        if (letters != null) {
            letters.flush(requireNonNull(context));
        }
    }

    void committed(Checkpoint checkpoint) {
        Optional.ofNullable(letters).ifPresent(DeadLetters::committed);
        Predicate<Position> reached = position -> checkpoint
                .position()
                .filter(now -> now.compareTo(position) >= 0)
                .isPresent();
        for (Position position : passed.keySet().stream().filter(reached).toList()) {
            Pass pass = requireNonNull(passed.remove(position));
            if (!pass.done && pass.request != null) {
                settings.folder().record("Skipped the " + pass.request.description());
            }
            pass.done = true;
            if (!pass.id.startsWith(Operation.LOAD + " ")) {
                forget(pass);
            }
        }
        for (Position position : loaded.keySet().stream().filter(reached).toList()) {
            String ofTable = Replay.idPrefixOfLoad(requireNonNull(loaded.remove(position)));
            pending.stream()
                    .filter(pass -> pass.id.startsWith(ofTable))
                    .toList()
                    .forEach(this::forget);
        }
    }

    /** Records the change on which the instance stops, and adds how to skip it to the failure. */
    RuntimeException stopAt(ChangeRefusedException refused) {
        if (progress.isCancelled() || !(refused.entry() instanceof Change change)) {
            return refused;
        }
        files.stoppedAt(Refusal.stageOf(refused).idOf(change, settings), change);
        return new ChangeRefusedException(
                change,
                refused.getMessage() + "\nTo go on without that one change, run: " + Remedies.skip(settings.name()),
                refused.getCause());
    }

    @Override
    public void close() throws IOException {
        if (letters != null) {
            letters.close();
        }
    }

    private void forget(Pass pass) {
        pending.remove(pass);
        ahead.remove(pass.id, pass);
        Optional.ofNullable(pass.request).ifPresent(files::forget);
    }
}
