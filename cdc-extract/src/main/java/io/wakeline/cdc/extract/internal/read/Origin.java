package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.Preview;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.Checkpoint;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Where a consumer's changes come from: a log, or a source directly. */
public interface Origin {
    ConsumerHold hold(String name);

    /** The same, also for a name that a consumer on another machine has. */
    default ConsumerHold holdToDrop(String name) {
        return hold(name);
    }

    Path directory(String name);

    /** Empty unless its consumers have no directory. */
    default Optional<DirectOrigin> shared() {
        return Optional.empty();
    }

    /** The log id that the consumer's positions carry. Waits one slice, and is empty if there is none yet. */
    Optional<LogId> awaitIdentity(String name);

    /** The tables that the consumer would meet now. */
    Preview preview(String name);

    /** Advice for a consumer that has met a gap, beyond what the gap's own message gives. */
    String afterGap(String name);

    /** Fixes a start at "the end" at what that is now. */
    Start pin(Start start);

    /** The start applies only if there is no checkpoint. */
    Feed open(String name, Predicate<TableSchema> wanted, Start start, Optional<Checkpoint> checkpoint);

    static Origin of(ChangeLog log) {
        return new Origin() {
            @Override
            public ConsumerHold hold(String name) {
                if (Files.exists(directory(name).resolve(ConsumerHold.REMOTE_OWNER))) {
                    throw new ConfigurationException("The name " + name
                            + " belongs to a consumer on another machine. Choose another. If that consumer is gone for good, run: "
                            + Remedies.drop(name));
                }
                return log.hold(name);
            }

            @Override
            public ConsumerHold holdToDrop(String name) {
                return log.hold(name);
            }

            @Override
            public Path directory(String name) {
                return log.instanceDirectory(name);
            }

            @Override
            public Optional<LogId> awaitIdentity(String name) {
                return log.awaitCommit(0, Feed.SLICE).map(LogState::id);
            }

            @Override
            public Preview preview(String name) {
                LogState state =
                        log.state().orElseThrow(() -> new WakelineException("There is no log at " + log + " yet"));
                List<Preview.Table> tables = state.tables().stream()
                        .filter(table -> !table.stale())
                        .map(table -> new Preview.Table(
                                table.schema(), table.loads().lastForAll() > 0, Optional.empty(), Map.of()))
                        .toList();
                return new Preview(state.id(), List.of(), tables, state::captures);
            }

            @Override
            public String afterGap(String name) {
                return ". To go on with a load of each of its tables, and without the changes up to then, run: "
                        + Remedies.startOver(name);
            }

            @Override
            public Start pin(Start start) {
                return start.pinnedTo(log);
            }

            @Override
            public Feed open(String name, Predicate<TableSchema> wanted, Start start, Optional<Checkpoint> checkpoint) {
                return new LogFeed(log, name, wanted, start.orResume(checkpoint));
            }
        };
    }
}
