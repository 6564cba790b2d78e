package io.wakeline.cdc.testkit;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceSession;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Breaks a source's session at chosen rows, and keeps every acknowledgement from it, as a process that dies does. */
final class CrashingSource implements ChangeSource {
    private final Supplier<ChangeSource> factory;
    private final Set<Integer> crashAtRows;
    private int rows;
    private int crashes;

    CrashingSource(Supplier<ChangeSource> factory, Set<Integer> crashAtRows) {
        this.factory = factory;
        this.crashAtRows = crashAtRows;
    }

    int crashes() {
        return crashes;
    }

    @Override
    public SourceSession open(SourceContext context) {
        return watched(SourceSession.class, factory.get().open(context));
    }

    /** Also watches the writers that the target is given, and the loads that it returns. */
    private <T> T watched(Class<T> type, T target) {
        InvocationHandler handler = (self, method, arguments) ->
                method.getName().equals("acknowledge") ? null : call(target, method, arguments);
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private @Nullable Object call(Object target, Method method, Object @Nullable [] arguments) throws Throwable {
        Object[] passed = arguments == null ? new Object[0] : arguments;
        if (Set.of("insert", "load").contains(method.getName())
                && passed[0] instanceof Row
                && crashAtRows.contains(++rows)) {
            crashes++;
            throw new RetryableException("The contract crashes the source on purpose.");
        }
        Arrays.setAll(
                passed,
                index -> passed[index] instanceof ChangeWriter writer
                        ? watched(ChangeWriter.class, writer)
                        : passed[index]);
        try {
            Object result = method.invoke(target, passed);
            return result instanceof SourceSession.Load load ? watched(SourceSession.Load.class, load) : result;
        } catch (InvocationTargetException thrown) {
            throw requireNonNull(thrown.getCause());
        }
    }
}
