package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.List;
import java.util.function.BiConsumer;

/** Where the changes go that an instance cannot deliver. One thread makes all calls. */
public interface DeadLetterSink {
    /** A change, and what it failed of. */
    record Letter(Change change, Throwable error) {}

    /** They are durable when it returns. */
    void deliver(List<Letter> letters, SinkContext instance) throws IOException;

    default void close() throws IOException {}

    default List<String> check() {
        return List.of();
    }

    /** Any thread may call it. */
    default void cancel() {}

    static DeadLetterSink of(BiConsumer<Change, Throwable> callback) {
        return (letters, instance) -> letters.forEach(letter -> callback.accept(letter.change(), letter.error()));
    }
}
