package io.wakeline.cdc.spring;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.RowEvent;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;

/** An application's {@link WakelineListener} methods, by instance. */
public final class Listeners {
    private final ApplicationContext context;
    private final Map<String, List<ListenerMethod>> byInstance = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private Listeners(ApplicationContext context) {
        this.context = context;
    }

    /** Finds them, and creates their beans if those are lazy. */
    public static Listeners of(ApplicationContext context) {
        Listeners listeners = new Listeners(context);
        var beans = (ConfigurableListableBeanFactory) context.getAutowireCapableBeanFactory();
        for (String bean : beans.getBeanNamesForType(Object.class)) {
            Class<?> type =
                    ScopedProxyUtils.isScopedTarget(bean) ? null : AutoProxyUtils.determineTargetClass(beans, bean);
            if (type != null && !type.getName().startsWith("org.springframework.")) {
                MethodIntrospector.selectMethods(type, (MethodIntrospector.MetadataLookup<WakelineListener>)
                                method -> AnnotatedElementUtils.findMergedAnnotation(method, WakelineListener.class))
                        .entrySet()
                        .stream()
                        .sorted(Comparator.comparing(entry -> entry.getKey().toString()))
                        .forEach(entry -> listeners.add(beans.getBean(bean), entry.getKey(), entry.getValue()));
            }
        }
        return listeners;
    }

    /** The instances that the annotated methods name. */
    public Set<String> instances() {
        return byInstance.keySet();
    }

    /** Adds an instance's listeners. Each gets every change of its tables, also if another one does. */
    public Handlers.Builder addTo(Handlers.Builder handlers, String instance) {
        List<ListenerMethod> listeners = of(instance);
        context.getBeanProvider(ObjectMapper.class).ifUnique(handlers::json);
        // A table goes to the first handler that matches it, so the patterns come last, and each handler calls all who
        // listen.
        List<TablePattern> patterns = listeners.stream()
                .map(ListenerMethod::tables)
                .distinct()
                .sorted(Comparator.comparing(tables -> tables.exactName().isEmpty()))
                .toList();
        for (TablePattern tables : patterns) {
            Class<?> rowType = listeners.stream()
                    .filter(listener -> listener.tables().equals(tables))
                    .findFirst()
                    .orElseThrow()
                    .rowType();
            boolean batches = listeners.stream()
                    .filter(ListenerMethod::takesBatches)
                    .map(ListenerMethod::tables)
                    .anyMatch(other -> tables.exactName()
                            .map(other::matches)
                            .orElse(other.exactName().isEmpty()));
            if (batches) {
                handlers.onBatch(tables.toString(), rowType, events -> dispatch(listeners, events));
            } else {
                handlers.on(tables.toString(), rowType, event -> dispatch(listeners, List.of(event)));
            }
        }
        return handlers;
    }

    boolean isTransactional(String instance) {
        return of(instance).stream().anyMatch(ListenerMethod::transactional);
    }

    List<String> tables() {
        return byInstance.values().stream()
                .flatMap(List::stream)
                .map(listener -> listener.tables().toString())
                .distinct()
                .toList();
    }

    private List<ListenerMethod> of(String instance) {
        return Objects.requireNonNull(byInstance.get(instance), instance);
    }

    private void add(Object bean, Method method, WakelineListener annotation) {
        String tables = context.getEnvironment().resolveRequiredPlaceholders(annotation.value());
        byInstance
                .computeIfAbsent(annotation.instance(), instance -> new ArrayList<>())
                .add(ListenerMethod.of(bean, method, tables, annotation));
    }

    /** The events are of one table. */
    private static void dispatch(List<ListenerMethod> listeners, List<? extends RowEvent<?>> events) throws Exception {
        for (ListenerMethod listener : listeners) {
            if (listener.tables().matches(events.get(0).change().table())) {
                listener.handle(events);
            }
        }
    }
}
