package io.wakeline.cdc.mysql;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.util.Set;

/** An error from the server that reconnecting would not fix. */
final class ServerRefusal extends WakelineException {
    static final int NO_SUCH_CONNECTION = 1094;
    static final int LOCK_WAIT = 1205;
    static final int DEADLOCK = 1213;
    static final int NO_SUCH_TABLE = 1146;
    static final int NO_SUCH_COLUMN = 1054;
    static final int DEFINITION_CHANGED = 1412;
    static final int TABLE_DENIED = 1142;
    static final int COLUMN_DENIED = 1143;
    static final int CANNOT_SEND_LOG = 1236;

    /** Too many connections, a shutdown, a broken network, and a query or connection that was killed. */
    private static final Set<Integer> TRANSIENT =
            Set.of(1040, 1053, 1152, 1158, 1159, 1160, 1161, 1203, 1226, 1317, 1927, 4031);

    private final int code;

    private ServerRefusal(int code, String message) {
        super(message);
        this.code = code;
    }

    static WakelineException of(int code, String text, Object server) {
        return TRANSIENT.contains(code)
                ? new RetryableException("The source " + server + " was lost: " + text + ".")
                : new ServerRefusal(code, "The source " + server + " answered: " + text + " (" + code + ")");
    }

    int code() {
        return code;
    }
}
