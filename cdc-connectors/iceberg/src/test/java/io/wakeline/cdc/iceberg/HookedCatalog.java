package io.wakeline.cdc.iceberg;

import com.google.common.reflect.Reflection;
import io.wakeline.cdc.iceberg.testing.TestLake;
import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** The real JDBC catalog, with a hook around each commit to a table that exists. */
public final class HookedCatalog extends JdbcCatalog {
    /** It may run the commit, run it later, or throw. */
    interface Hook {
        void around(TableIdentifier table, Runnable commit);
    }

    /** By the catalog's URI, so that tests cannot disturb each other. */
    private static final Map<String, Hook> HOOKS = new ConcurrentHashMap<>();

    static Map<String, String> propertiesFor(TestLake lake) {
        Map<String, String> properties = new HashMap<>(lake.properties());
        properties.remove("type");
        properties.put("catalog-impl", HookedCatalog.class.getName());
        return properties;
    }

    /** Runs the hook in place of the next commit to a table of this namespace, after so many others. */
    static void once(TestLake lake, String namespace, int skipped, Consumer<Runnable> hook) {
        AtomicInteger seen = new AtomicInteger();
        HOOKS.put(lake.properties().get("uri"), (table, commit) -> {
            if (table.namespace().toString().matches(namespace) && seen.getAndIncrement() == skipped) {
                hook.accept(commit);
            } else {
                commit.run();
            }
        });
    }

    @Override
    protected TableOperations newTableOps(TableIdentifier table) {
        TableOperations real = super.newTableOps(table);
        return Reflection.newProxy(TableOperations.class, (proxy, method, arguments) -> {
            if (method.getName().equals("commit") && arguments[0] != null) {
                HOOKS.getOrDefault(properties().get("uri"), (any, commit) -> commit.run())
                        .around(table, () -> real.commit((TableMetadata) arguments[0], (TableMetadata) arguments[1]));
                return null;
            }
            try {
                return method.invoke(real, arguments);
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        });
    }
}
