package io.wakeline.cdc.iceberg.internal.catalog;

import io.wakeline.cdc.spi.SinkContext;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One opening of an instance's sink.
 *
 * @param key the instance's {@link SinkContext#key}
 * @param epoch higher than that of every earlier opening, in any process
 * @param cancelled set from another thread to end the opening early
 */
public record Writer(String key, long epoch, AtomicBoolean cancelled) {
    /** For a check or a comparison, which never commits. */
    public static Writer readOnly(SinkContext context) {
        return new Writer(context.key(), Long.MAX_VALUE, new AtomicBoolean());
    }
}
