package io.wakeline.cdc.extract.internal.publish;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteWriter;
import org.jspecify.annotations.Nullable;

/** A change that failed on its way to the sink, or on which a sink failed without saying so in our terms. */
final class Refusal extends ChangeRefusedException {
    /** Where a change can fail. Each stage sees it in a form of its own. */
    enum Stage {
        MAP,
        TRANSFORM,
        SINK;

        /**
         * Names a change so that a later delivery knows it again. In direct mode neither positions nor places in a transaction
         * last, so there it goes by its rows and, unless it is loaded, by the source's transaction.
         */
        String idOf(Change change, InstanceSettings settings) {
            if (!settings.isDirect()) {
                return this + " " + change.position();
            }
            ByteWriter rows = new ByteWriter();
            change.before().writeTo(rows);
            change.after().writeTo(rows);
            String what = change.operation() == Operation.LOAD
                    ? ofLoad(change.table())
                    : change.operation() + " " + change.table() + " " + change.committedAt() + " "
                            + change.source().position() + " ";
            return what + this + " " + Hashing.sha256().hashBytes(rows.array(), 0, rows.size());
        }
    }

    /** How the ids of a table's loaded rows begin, in direct mode. */
    static String ofLoad(TableName table) {
        return Operation.LOAD + " " + table + " ";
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
