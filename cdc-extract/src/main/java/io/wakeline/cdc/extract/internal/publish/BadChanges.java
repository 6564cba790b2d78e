package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.spi.ChangeRefusedException;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Remedies;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides what becomes of the changes that an instance cannot deliver, for as long as it runs. It passes over those that
 * it was told to skip. With a dead-letter sink, it also passes over each that its sink has refused, when that comes again.
 */
final class BadChanges implements SinkContext.Failures, Closeable {
    /** Each refusal has all that was uncommitted delivered again. */
    private static final int MAX_REFUSED_PER_COMMIT = 1000;

    /** One change to pass over: on the user's request, or for what it has failed of. */
    private record Pass(
            String id,
            SkipFiles.@Nullable Request request,
            @Nullable Throwable error) {}

    private final InstanceSettings settings;
    private final PublisherProgress progress;
    private final SkipFiles files;
    private final @Nullable DeadLetters letters;
    private final List<Pass> uncommitted = new ArrayList<>();

    // For one opening of the sink.
    private final ListMultimap<String, Pass> ahead = ArrayListMultimap.create();
    private final Map<Position, Pass> passed = new LinkedHashMap<>();
    private @Nullable SinkContext context;

    BadChanges(InstanceSettings settings, PublisherProgress progress) {
        this.settings = settings;
        this.progress = progress;
        this.files = new SkipFiles(settings.folder().path());
        this.letters = settings.deadLetters()
                .map(sink -> new DeadLetters(settings, sink))
                .orElse(null);
    }

    void takeRequests() throws IOException {
        files.take().forEach(request -> uncommitted.add(new Pass(request.id(), request, null)));
    }

    /** Begins one opening of the sink, which {@link #close} ends. */
    SinkContext open(LogId log, SinkContext.Source source) {
        passed.clear();
        ahead.clear();
        uncommitted.forEach(pass -> ahead.put(pass.id(), pass));
        context = new SinkContext(log, settings.name(), settings.folder().path(), source, this);
        return context;
    }

    /** Whether to leave the change out at this stage. */
    boolean passesOver(Refusal.Stage stage, Change change) {
        List<Pass> passes = ahead.isEmpty() ? List.of() : ahead.get(stage.idOf(change, settings));
        if (passes.isEmpty()) {
            return false;
        }
        Pass pass = passes.remove(0);
        passed.put(change.position(), pass);
        if (pass.error() != null) {
            requireNonNull(letters).add(change, pass.error());
        }
        return true;
    }

    @Override
    public boolean deadLetter(Change change, Throwable error) {
        // What fails of being cancelled is no bad change.
        if (letters == null || progress.isCancelled()) {
            return false;
        }
        letters.add(change, error);
        return true;
    }

    /** The same for a sink that has to go back to its last commit. A change that no map fits has no form that may be shown. */
    boolean deadLetterNextTime(ChangeRefusedException refused) {
        Refusal.Stage stage = Refusal.stageOf(refused);
        if (letters == null
                || progress.isCancelled()
                || stage == Refusal.Stage.MAP
                || !(refused.entry() instanceof Change change)) {
            return false;
        } else if (uncommitted.size() >= MAX_REFUSED_PER_COMMIT) {
            throw new WakelineException(
                    "The sink has refused " + MAX_REFUSED_PER_COMMIT
                            + " changes of one commit, which is too many for the dead-letter sink. The last: "
                            + refused.getMessage(),
                    refused);
        }
        uncommitted.add(new Pass(
                stage.idOf(change, settings),
                null,
                refused instanceof Refusal && refused.getCause() != null ? refused.getCause() : refused));
        return true;
    }

    @Override
    public void pause(Duration time, WakelineException why) {
        progress.enter(PublisherStatus.State.RETRYING, why);
        progress.pause(time);
        if (progress.isStopping()) {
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
        for (Position position : List.copyOf(passed.keySet())) {
            if (checkpoint
                    .position()
                    .filter(reached -> reached.compareTo(position) >= 0)
                    .isPresent()) {
                Pass pass = requireNonNull(passed.remove(position));
                uncommitted.remove(pass);
                Optional.ofNullable(pass.request()).ifPresent(this::skipped);
            }
        }
    }

    /** Records the change on which the instance stops, and adds how to skip it to the failure. */
    RuntimeException stopAt(ChangeRefusedException refused) throws IOException {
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

    private void skipped(SkipFiles.Request request) {
        settings.folder().record("Skipped the " + request.description());
        try {
            Files.deleteIfExists(request.file());
        } catch (IOException failure) {
            throw WakelineException.cannot("delete " + request.file(), failure);
        }
    }
}
