package io.wakeline.cdc.spring;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.RowEvent;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One annotated method of one bean. */
record ListenerMethod(
        Object bean,
        Method method,
        TablePattern tables,
        Class<?> rowType,
        boolean takesBatches,
        boolean transactional) {

    static ListenerMethod of(Object bean, Method method, String tables, WakelineListener annotation) {
        String name = ClassUtils.getQualifiedMethodName(method);
        ResolvableType parameter = method.getParameterCount() == 1
                ? ResolvableType.forMethodParameter(method, 0, AopUtils.getTargetClass(bean))
                : ResolvableType.NONE;
        boolean takesBatches = parameter.toClass() == List.class;
        ResolvableType event = takesBatches ? parameter.getGeneric() : parameter;
        if (event.toClass() != RowEvent.class) {
            throw new ConfigurationException(
                    "The listener " + name + " must take one parameter: a RowEvent<T>, or a List<RowEvent<T>>");
        } else if (method.getReturnType() != void.class) {
            throw new ConfigurationException(
                    "The listener " + name + " must return void. A change counts as handled when the call returns");
        } else if (isAsync(method, bean)) {
            throw new ConfigurationException(
                    "The listener " + name
                            + " must not be @Async, since a change counts as handled when the call returns. Give its instance lanes");
        }
        try {
            Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
            ReflectionUtils.makeAccessible(invocable);
            Class<?> rowType = event.getGeneric().toClass();
            return new ListenerMethod(
                    bean,
                    invocable,
                    TablePattern.parse(tables),
                    rowType == Object.class ? Row.class : rowType,
                    takesBatches,
                    annotation.transactional());
        } catch (ConfigurationException | IllegalStateException refused) {
            throw new ConfigurationException("The listener " + name + " cannot be used. " + refused.getMessage());
        }
    }

    void handle(List<? extends RowEvent<?>> events) throws Exception {
        List<?> typed = events.stream().map(event -> event.as(rowType)).toList();
        for (Object argument : takesBatches ? List.of(typed) : typed) {
            try {
                method.invoke(bean, argument);
            } catch (InvocationTargetException thrown) {
                ReflectionUtils.rethrowException(thrown.getTargetException());
            }
        }
    }

    private static boolean isAsync(Method method, Object bean) {
        return AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(AopUtils.getTargetClass(bean), Async.class);
    }
}
