package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a callback one loaded row until it takes it. Going back to the last commit would repeat the whole chunk, and a
 * callback that fails now and then would never get to its end.
 */
record CallbackRetry(InstanceSettings settings, SinkContext context, InstanceProgress progress) {
    private static final Logger LOG = LoggerFactory.getLogger(CallbackRetry.class);

    /** Throws the last failure if the publisher is closed meanwhile. */
    void retry(Change row, RetryableException first) throws IOException {
        ChangeSink sink = settings.sink();
        Backoff backoff = new Backoff();
        RetryableException failure = first;
        while (!progress.isStopping()) {
            try {
                sink.close();
                sink.open(context);
                sink.write(row);
                progress.enter(PublisherStatus.State.RUNNING, null);
                return;
            } catch (RetryableException again) {
                failure = again;
                Duration pause = backoff.next();
                LOG.warn(
                        "Instance {}: {} Trying again in {} ms", settings.name(), again.getMessage(), pause.toMillis());
                progress.enter(PublisherStatus.State.RETRYING, again);
                progress.pause(pause);
            }
        }
        throw failure;
    }
}
