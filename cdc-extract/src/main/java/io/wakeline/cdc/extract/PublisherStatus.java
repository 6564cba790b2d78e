package io.wakeline.cdc.extract;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import java.util.List;
import java.util.Optional;

/**
 * What a publisher is doing.
 *
 * @param committed how far its sink has committed
 * @param error what it failed of, or why it is retrying
 * @param loads in direct mode, those of its own stream
 */
public record PublisherStatus(
        String name,
        State state,
        Optional<Position> committed,
        Optional<WakelineException> error,
        List<LoadStatus> loads) {
    /** The stages of a publisher's life. */
    public enum State {
        STARTING,
        /** Another process runs the instance, and this one waits to take over. */
        STANDBY,
        RUNNING,
        RETRYING,
        STOPPED,
        FAILED
    }
}
