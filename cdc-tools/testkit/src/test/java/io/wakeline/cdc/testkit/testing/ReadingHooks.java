package io.wakeline.cdc.testkit.testing;

import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.SourceSession;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Lets a test act at the moments of a load that are otherwise a matter of luck. */
public final class ReadingHooks {
    /** On the capture thread, before the source is asked for chunks. */
    public volatile Runnable beforeReading = () -> {};

    /** On the load thread, once the source has its snapshot. */
    public volatile Runnable afterSnapshot = () -> {};

    /** On the capture thread, with the name of each method of the writer that the source is about to call. */
    public volatile Consumer<String> beforeWrite = method -> {};

    public final AtomicLong rowsRead = new AtomicLong();

    public ChangeSource around(ChangeSource source) {
        return hooked(ChangeSource.class, source);
    }

    private <T> T hooked(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    Object[] passed = arguments == null ? new Object[0] : arguments;
                    if (type == ChangeWriter.class) {
                        beforeWrite.accept(method.getName());
                    } else if (method.getName().equals("prepare")) {
                        beforeReading.run();
                        passed[1] = ((List<?>) passed[1])
                                .stream()
                                        .map(chunk -> hooked(Chunk.class, (Chunk) chunk))
                                        .toList();
                    } else if (type == Chunk.class && method.getName().startsWith("add")) {
                        rowsRead.incrementAndGet();
                    } else if (method.getName().equals("equals")) {
                        return System.identityHashCode(self) == System.identityHashCode(passed[0]);
                    }
                    Arrays.setAll(
                            passed,
                            index -> passed[index] instanceof ChangeWriter writer
                                    ? hooked(ChangeWriter.class, writer)
                                    : passed[index]);
                    try {
                        Object result = method.invoke(target, passed);
                        if (type == Chunk.class && method.getName().equals("start")) {
                            afterSnapshot.run();
                        }
                        return result instanceof SourceSession session
                                ? hooked(SourceSession.class, session)
                                : method.getName().equals("chunks")
                                        ? ((Optional<?>) result)
                                                .map(reader -> hooked(ChunkReader.class, (ChunkReader) reader))
                                        : result;
                    } catch (InvocationTargetException thrown) {
                        throw thrown.getCause();
                    }
                }));
    }
}
