package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.List;
import java.util.function.BiConsumer;

/** Receives the changes that an instance cannot deliver. One thread calls every method except {@link #cancel}. */
public interface DeadLetterSink {
    /** A change, and the error that it caused. */
    record Letter(Change change, Throwable error) {}

    /** The letters must be durable when this returns. */
    void deliver(List<Letter> letters, SinkContext instance) throws IOException;

    default void close() throws IOException {}

    default List<String> check() {
        return List.of();
    }

    /** Aborts a blocked call. Any thread may call this. */
    default void cancel() {}

    static DeadLetterSink of(BiConsumer<Change, Throwable> callback) {
        return (letters, instance) -> letters.forEach(letter -> callback.accept(letter.change(), letter.error()));
    }
}
