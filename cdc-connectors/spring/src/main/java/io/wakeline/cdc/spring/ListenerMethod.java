package io.wakeline.cdc.spring;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.DropEvent;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.KeyEvent;
import io.wakeline.cdc.extract.KeyMapping;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.extract.TransactionEvent;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One annotated method of one bean. */
record ListenerMethod(List<String> tables, boolean transactional, Consumer<Handlers.Builder> addTo) {
    /** The tables are the annotation's, with their placeholders resolved. */
    static ListenerMethod of(Object bean, Method method, List<String> tables, WakelineListener annotation) {
        String listener = "The listener " + ClassUtils.getQualifiedMethodName(method);
        ResolvableType parameter = method.getParameterCount() == 1
                ? ResolvableType.forMethodParameter(method, 0, AopUtils.getTargetClass(bean))
                : ResolvableType.NONE;
        boolean takesList = parameter.toClass() == List.class;
        ResolvableType event = takesList ? parameter.getGeneric() : parameter;
        Class<?> kind = event.toClass();
        if (kind != RowEvent.class
                && kind != TransactionEvent.class
                && (takesList || (kind != KeyEvent.class && kind != DropEvent.class))) {
            throw new ConfigurationException(
                    listener
                            + " must take one parameter: a RowEvent<T>, or a List<RowEvent<T>>; a TransactionEvent, or a list of those; a KeyEvent<K>; or a DropEvent");
        } else if (method.getReturnType() != void.class) {
            throw new ConfigurationException(
                    listener + " must return void. A change counts as handled when the call returns");
        } else if (isAsync(method, bean)) {
            throw new ConfigurationException(
                    listener
                            + " must not be @Async, since a change counts as handled when the call returns. Give its instance lanes");
        } else if (tables.isEmpty()) {
            throw new ConfigurationException(listener + " names no table");
        } else if (annotation.keys().length != (kind == KeyEvent.class ? tables.size() : 0)
                || (kind == KeyEvent.class && event.getGeneric().toClass() == Object.class)) {
            throw new ConfigurationException(
                    listener
                            + " needs both or neither: a parameter such as KeyEvent<Long>, and 'keys' with one column for each of its tables");
        } else if (annotation.everyReplica() && annotation.transactional()) {
            throw new ConfigurationException(
                    listener + " cannot be both everyReplica and transactional, since it has no checkpoint to store");
        }
        try {
            Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
            ReflectionUtils.makeAccessible(invocable);
            Handlers.Handler<Object> call = argument -> invoke(bean, invocable, argument);
            return new ListenerMethod(
                    tables.stream()
                            .map(table -> TablePattern.parse(table).toString())
                            .toList(),
                    annotation.transactional(),
                    handlers -> add(event, takesList, tables, annotation, call, handlers));
        } catch (ConfigurationException | IllegalStateException refused) {
            throw new ConfigurationException(listener + " cannot be used. " + refused.getMessage());
        }
    }

    private static void add(
            ResolvableType event,
            boolean takesList,
            List<String> tables,
            WakelineListener annotation,
            Handlers.Handler<Object> call,
            Handlers.Builder handlers) {
        Class<?> kind = event.toClass();
        Class<?> type = event.getGeneric().toClass() == Object.class
                ? Row.class
                : event.getGeneric().toClass();
        if (kind == TransactionEvent.class && takesList) {
            handlers.onTransactions(tables, call::handle);
        } else if (kind == TransactionEvent.class) {
            handlers.onTransaction(tables, call::handle);
        } else if (kind == KeyEvent.class) {
            KeyMapping<?> keys = KeyMapping.to(type);
            for (int index = 0; index < tables.size(); index++) {
                keys = keys.column(tables.get(index), annotation.keys()[index]);
            }
            handlers.onKey(keys, call::handle);
        } else if (kind == DropEvent.class) {
            tables.forEach(table -> handlers.onDrop(table, call::handle));
        } else if (takesList) {
            tables.forEach(table -> handlers.onBatch(table, type, call::handle));
        } else {
            tables.forEach(table -> handlers.on(table, type, call::handle));
        }
    }

    private static void invoke(Object bean, Method method, Object argument) throws Exception {
        try {
            method.invoke(bean, argument);
        } catch (InvocationTargetException thrown) {
            ReflectionUtils.rethrowException(thrown.getTargetException());
        }
    }

    private static boolean isAsync(Method method, Object bean) {
        return AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(AopUtils.getTargetClass(bean), Async.class);
    }
}
