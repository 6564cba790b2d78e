package io.wakeline.cdc.extract;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import java.util.List;
import java.util.Optional;

/**
 * The status of a publisher.
 *
 * @param committed the position up to which the sink has committed
 * @param error the error that stopped the publisher, or that it is retrying after
 * @param loads in direct mode, the loads of the publisher's own stream
 */
public record PublisherStatus(
        String name,
        State state,
        Optional<Position> committed,
        Optional<WakelineException> error,
        List<LoadStatus> loads) {
    /** The lifecycle states of a publisher. */
    public enum State {
        STARTING,
        /** Another process runs the instance, and this process is waiting to take over. */
        STANDBY,
        RUNNING,
        RETRYING,
        STOPPED,
        FAILED
    }
}
