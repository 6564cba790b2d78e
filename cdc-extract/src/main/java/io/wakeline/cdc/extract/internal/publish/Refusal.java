package io.wakeline.cdc.extract.internal.publish;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.spi.ChangeRefusedException;
import io.wakeline.cdc.spi.io.ByteWriter;
import org.jspecify.annotations.Nullable;

/** A change that failed on its way to the sink, or in a sink that did not say so in our terms. */
final class Refusal extends ChangeRefusedException {
    /** Where a change can fail. Each stage sees it in a form of its own. */
    enum Stage {
        MAP,
        TRANSFORM,
        SINK;

        /**
         * Names a change so that a later delivery knows it again. In direct mode positions do not last, so there it goes by the
         * source's transaction, and a loaded row by its key.
         */
        String idOf(Change change, InstanceSettings settings) {
            if (!settings.isDirect()) {
                return this + " " + change.position();
            } else if (change.operation() != Operation.LOAD) {
                return this + " " + change.table() + " " + change.committedAt() + " "
                        + change.source().position() + " " + change.position().step();
            }
            ByteWriter key = new ByteWriter();
            change.key().writeTo(key);
            return this + " " + change.table() + " " + Hashing.sha256().hashBytes(key.toByteArray());
        }
    }

    private final Stage stage;

    Refusal(Stage stage, Change change, String message, @Nullable Throwable cause) {
        super(change, message, cause);
        this.stage = stage;
    }

    static Stage stageOf(ChangeRefusedException refused) {
        return refused instanceof Refusal own ? own.stage : Stage.SINK;
    }
}
