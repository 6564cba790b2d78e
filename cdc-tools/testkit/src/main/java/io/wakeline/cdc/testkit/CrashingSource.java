package io.wakeline.cdc.testkit;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceSession;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Simulates crashes of a source: fails its session at chosen rows, and drops all acknowledgements, as if the process
 * had died.
 */
final class CrashingSource implements ChangeSource {
    private final Supplier<ChangeSource> factory;
    private final Set<Integer> crashAtRows;
    private final AtomicInteger rows = new AtomicInteger();
    private final AtomicInteger crashes = new AtomicInteger();
    private final Runnable afterSnapshot;

    /** The action runs each time that a chunk has its snapshot. */
    CrashingSource(Supplier<ChangeSource> factory, Set<Integer> crashAtRows, Runnable afterSnapshot) {
        this.factory = factory;
        this.crashAtRows = crashAtRows;
        this.afterSnapshot = afterSnapshot;
    }

    int crashes() {
        return crashes.get();
    }

    @Override
    public SourceSession open(SourceContext context) {
        return watched(SourceSession.class, factory.get().open(context));
    }

    /** Also watches the writers and chunks that the target is given, and the loads and readers that it returns. */
    private <T> T watched(Class<T> type, T target) {
        InvocationHandler handler = (self, method, arguments) -> switch (method.getName()) {
            case "acknowledge" -> null;
            case "equals" -> System.identityHashCode(self) == System.identityHashCode(arguments[0]);
            default -> call(target, method, arguments);
        };
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private @Nullable Object call(Object target, Method method, Object @Nullable [] arguments) throws Throwable {
        Object[] passed = arguments == null ? new Object[0] : arguments;
        if (Set.of("insert", "load", "add").contains(method.getName())
                && passed[0] instanceof Row
                && crashAtRows.contains(rows.incrementAndGet())) {
            crashes.incrementAndGet();
            throw new RetryableException("The contract crashes the source on purpose.");
        } else if (target instanceof ChunkReader && method.getName().equals("prepare")) {
            passed[1] = ((List<?>) passed[1])
                    .stream().map(chunk -> watched(Chunk.class, (Chunk) chunk)).toList();
        }
        Arrays.setAll(
                passed,
                index -> passed[index] instanceof ChangeWriter writer
                        ? watched(ChangeWriter.class, writer)
                        : passed[index]);
        try {
            Object result = method.invoke(target, passed);
            if (target instanceof Chunk && method.getName().equals("start")) {
                afterSnapshot.run();
            } else if (result instanceof Optional<?> reader && method.getName().equals("chunks")) {
                return reader.map(found -> watched(ChunkReader.class, (ChunkReader) found));
            }
            return result instanceof SourceSession.Load load ? watched(SourceSession.Load.class, load) : result;
        } catch (InvocationTargetException thrown) {
            throw requireNonNull(thrown.getCause());
        }
    }
}
