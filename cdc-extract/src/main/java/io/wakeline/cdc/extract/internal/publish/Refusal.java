package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import org.jspecify.annotations.Nullable;

/** A change that failed on its way to the sink, or on which a sink failed without saying so in our terms. */
final class Refusal extends ChangeRefusedException {
    /** Where a change can fail. Each stage sees it in a form of its own. */
    enum Stage {
        MAP,
        TRANSFORM,
        SINK;

        /** Names a change so that a later delivery knows it again. */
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
