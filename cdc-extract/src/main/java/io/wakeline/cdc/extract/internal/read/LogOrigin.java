package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.Checkpoint;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** A log, local or remote. */
record LogOrigin(ChangeLog log) implements Origin {
    @Override
    public ConsumerHold hold(String name) {
        if (Files.exists(log.instanceDirectory(name).resolve(ConsumerHold.REMOTE_OWNER))) {
            throw new ConfigurationException("The name " + name
                    + " belongs to a consumer on another machine. Choose another. If that consumer is gone for good, run: "
                    + Remedies.drop(name));
        }
        return log.hold(name);
    }

    @Override
    public boolean drop(String name) {
        return folder(name).delete(() -> log.hold(name), () -> {});
    }

    @Override
    public ConsumerFolder folder(String name) {
        return new ConsumerFolder(log.instanceDirectory(name));
    }

    @Override
    public Replay replay() {
        return Replay.FROM_LOG;
    }

    @Override
    public Optional<LogId> awaitIdentity(String name) {
        return log.awaitCommit(0, Feed.SLICE).map(LogState::id);
    }

    @Override
    public Preview preview(String name) {
        LogState state = log.state().orElseThrow(() -> new WakelineException("There is no log at " + log + " yet"));
        List<Preview.Table> tables = state.tables().stream()
                .filter(table -> !table.stale())
                .map(table ->
                        new Preview.Table(table.schema(), table.loads().lastForAll() > 0, Optional.empty(), Map.of()))
                .toList();
        return new Preview(state.id(), List.of(), tables, state::captures);
    }

    @Override
    public String afterGap(String name) {
        return ". To continue by reloading each of its tables, skipping the changes up to that load, run: "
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

    @Override
    public void requireOwnLoads() {
        throw new ConfigurationException(
                "With a log, the logger runs the loads. Call LoggerControl.of(directory).cancelLoad(...)");
    }
}
