package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import org.jspecify.annotations.Nullable;

/**
 * A change that failed on its way to the sink, or on which the sink threw something other than a
 * ChangeRefusedException.
 */
final class Refusal extends ChangeRefusedException {
    /** The stages at which a change can fail. Each stage sees a different form of the change. */
    enum Stage {
        MAP,
        TRANSFORM,
        SINK;

        /** Returns an id by which a later delivery can recognize the change. */
        String idOf(Change change, InstanceSettings settings) {
            return settings.origin().replay().idOf(change, name());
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
