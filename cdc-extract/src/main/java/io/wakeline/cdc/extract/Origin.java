package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.Checkpoint;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;

/** Where a consumer's changes come from: a log, or a source directly. */
interface Origin {
    ConsumerHold hold(String name);

    Path directory(String name);

    /** The identity that the consumer's positions carry. Waits one slice, and is empty if there is none yet. */
    Optional<LogId> awaitIdentity(String name);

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
                            + " belongs to a consumer on another machine. Choose another, or run: cdc drop FILE --instance "
                            + name);
                }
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
            public Start pin(Start start) {
                return start.pinnedTo(log);
            }

            @Override
            public Feed open(String name, Predicate<TableSchema> wanted, Start start, Optional<Checkpoint> checkpoint) {
                return new LogFeed(log, wanted, start.orResume(checkpoint));
            }
        };
    }
}
