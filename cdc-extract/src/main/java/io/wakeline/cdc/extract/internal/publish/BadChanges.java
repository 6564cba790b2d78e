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
 * Handles the changes that an instance cannot deliver, for the life of its publisher. It skips those that the user
 * asked to skip. With a dead-letter sink, it also skips each change that the sink has refused, when that change is
 * redelivered.
 */
final class BadChanges implements SinkContext.Failures, Closeable {
    /** Limited because each refusal causes everything uncommitted to be redelivered. */
    private static final int MAX_REFUSED_PER_COMMIT = 1000;

    /** One change to skip, and the user's request to skip it, if any. */
    private static final class Skip {
        final String id;
        final SkipFiles.@Nullable Request request;

        /**
         * Whether a commit has covered the change. In direct mode a load may restart, so the skip of a loaded row is
         * kept until the load ends.
         */
        boolean done;

        Skip(String id, SkipFiles.@Nullable Request request) {
            this.id = id;
            this.request = request;
        }
    }

    private final InstanceSettings settings;
    private final InstanceProgress progress;
    private final SkipFiles files;
    private final @Nullable DeadLetters letters;
    private final List<Skip> pending = new ArrayList<>();

    // These fields are reset each time the sink is opened.
    private final ListMultimap<String, Skip> ahead = ArrayListMultimap.create();
    private final Map<Position, Skip> skipped = new LinkedHashMap<>();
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

    /** Replaces the pending skips with the stored requests, since the instance may have run in another process. */
    void takeRequests() {
        pending.clear();
        files.take().forEach(request -> pending.add(new Skip(request.id(), request)));
    }

    /** Starts a sink session, which {@link #close} ends. */
    SinkContext open(LogId log, SinkContext.Source source, Ownership ownership) {
        isHeld = ownership::isHeld;
        context = new SinkContext(
                log,
                settings.name(),
                settings.folder().path(),
                new SinkState(settings.folder().state(), ""),
                source,
                this,
                ownership.isShared());
        return context;
    }

    /** Called before the first entry of a session. */
    void begin() {
        skipped.clear();
        ahead.clear();
        loaded.clear();
        pending.forEach(skip -> ahead.put(skip.id, skip));
    }

    /** Returns the context of the latest session. */
    SinkContext context() {
        return requireNonNull(context);
    }

    /** Whether to skip the change at this stage. */
    boolean skips(Refusal.Stage stage, Change change) {
        List<Skip> skips = ahead.isEmpty() ? List.of() : ahead.get(stage.idOf(change, settings));
        if (skips.isEmpty()) {
            return false;
        }
        skipped.put(change.position(), skips.remove(0));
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
     * Dead-letters a change for a sink that must roll back to its last commit, and skips the change on redelivery. That
     * sink is closed by now, so the letter can go to the same database. A change that its map fails on is not
     * dead-lettered, since it has no form that is safe to expose.
     */
    boolean deadLetterNextTime(ChangeRefusedException refused) throws IOException {
        Refusal.Stage stage = Refusal.stageOf(refused);
        if (letters == null
                || progress.isCancelled()
                || stage == Refusal.Stage.MAP
                || !(refused.entry() instanceof Change change)) {
            return false;
        } else if (pending.stream().filter(skip -> !skip.done).count() >= MAX_REFUSED_PER_COMMIT) {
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
        pending.add(new Skip(stage.idOf(change, settings), null));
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

    /** Flushes the dead letters if their buffer is full. */
    void flushDeadLettersIfFull() {
        if (letters != null && letters.isFull()) {
            flushDeadLetters();
        }
    }

    /** Must be called before a checkpoint is stored. */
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
        for (Position position : skipped.keySet().stream().filter(reached).toList()) {
            Skip skip = requireNonNull(skipped.remove(position));
            if (!skip.done && skip.request != null) {
                settings.folder().record("Skipped the " + skip.request.description());
            }
            skip.done = true;
            if (!skip.id.startsWith(Operation.LOAD + " ")) {
                forget(skip);
            }
        }
        for (Position position : loaded.keySet().stream().filter(reached).toList()) {
            String ofTable = Replay.idPrefixOfLoad(requireNonNull(loaded.remove(position)));
            pending.stream()
                    .filter(skip -> skip.id.startsWith(ofTable))
                    .toList()
                    .forEach(this::forget);
        }
    }

    /** Records the change that the instance stops on, and adds the command that skips it to the failure's message. */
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

    private void forget(Skip skip) {
        pending.remove(skip);
        ahead.remove(skip.id, skip);
        Optional.ofNullable(skip.request).ifPresent(files::forget);
    }
}
