package io.wakeline.cdc.spring;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.extract.Handlers;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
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

    /** Finds the listener methods, and creates their beans if those are lazy. */
    public static Listeners of(ApplicationContext context) {
        Listeners listeners = new Listeners(context);
        var beans = (ConfigurableListableBeanFactory) context.getAutowireCapableBeanFactory();
        for (String bean : beans.getBeanNamesForType(Object.class)) {
            Class<?> type =
                    ScopedProxyUtils.isScopedTarget(bean) ? null : AutoProxyUtils.determineTargetClass(beans, bean);
            if (type != null) {
                annotatedMethods(type).entrySet().stream()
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
        context.getBeanProvider(ObjectMapper.class).ifUnique(handlers::json);
        of(instance).forEach(listener -> listener.addTo().accept(handlers));
        return handlers.shareTables();
    }

    boolean isTransactional(String instance) {
        return of(instance).stream().anyMatch(ListenerMethod::transactional);
    }

    /** The tables and patterns of the listeners in these instances. */
    List<String> tables(Predicate<String> instances) {
        return instances().stream()
                .filter(instances)
                .flatMap(instance -> of(instance).stream())
                .flatMap(listener -> listener.tables().stream())
                .distinct()
                .toList();
    }

    private List<ListenerMethod> of(String instance) {
        return Objects.requireNonNull(byInstance.get(instance), instance);
    }

    private void add(Object bean, Method method, WakelineListener annotation) {
        if (!annotation.everyReplica()
                && WakelineListener.EVERY_REPLICA_INSTANCE.equalsIgnoreCase(annotation.instance())) {
            throw new ConfigurationException("The instance " + annotation.instance()
                    + " is for listeners with everyReplica = true, which " + method.getName() + " is not");
        }
        List<String> tables = Stream.concat(
                        Stream.of(annotation.value()).filter(table -> !table.isEmpty()), Stream.of(annotation.tables()))
                .map(context.getEnvironment()::resolveRequiredPlaceholders)
                .toList();
        byInstance
                .computeIfAbsent(
                        annotation.everyReplica() ? WakelineListener.EVERY_REPLICA_INSTANCE : annotation.instance(),
                        instance -> new ArrayList<>())
                .add(ListenerMethod.of(bean, method, tables, annotation));
    }

    /** The methods of some framework beans name classes that the application lacks, and cannot be listed. Spring's own listeners skip those too. */
    private static Map<Method, WakelineListener> annotatedMethods(Class<?> type) {
        try {
            return MethodIntrospector.selectMethods(type, (MethodIntrospector.MetadataLookup<WakelineListener>)
                    method -> AnnotatedElementUtils.findMergedAnnotation(method, WakelineListener.class));
        } catch (IllegalStateException unresolvable) {
            LoggerFactory.getLogger(Listeners.class)
                    .debug("The methods of {} cannot be listed", type.getName(), unresolvable);
            return Map.of();
        }
    }
}
