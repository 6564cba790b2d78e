package io.wakeline.cdc;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The components of a record or the properties of a bean, and how to construct an instance.
 *
 * @param constructor takes the parts' values in an array, and gives an {@code Object}
 * @param setters one for each part of a bean; none for a record
 */
record JavaShape(List<Part> parts, MethodHandle constructor, List<MethodHandle> setters) {
    private static final MethodType MAKES = MethodType.methodType(Object.class, Object[].class);
    private static final MethodType SETS = MethodType.methodType(void.class, Object.class, Object.class);

    /** A record's component or a bean's property. */
    record Part(String name, Type type) {}

    static JavaShape of(Class<?> type) {
        try {
            return type.isRecord() ? ofRecord(type) : ofBean(type);
        } catch (NoSuchMethodException | InstantiationException lacking) {
            throw new RowMismatchException(
                    type.getName() + " is neither a record nor a bean with a no-argument constructor");
        } catch (IllegalAccessException closed) {
            throw new RowMismatchException(type.getName() + " cannot be filled. Open its package to io.wakeline.cdc");
        }
    }

    /** Creates an instance. Unchecked exceptions from the user's constructor or setters propagate unchanged. */
    Object make(@Nullable Object[] values) {
        try {
            Object made = (Object) constructor.invokeExact(values);
            for (int index = 0; index < setters.size(); index++) {
                setters.get(index).invokeExact(made, values[index]);
            }
            return made;
        } catch (RuntimeException | Error own) {
            throw own;
        } catch (Throwable checked) {
            throw new WakelineException(
                    "A bean could not be filled: " + checked.getClass().getName(), checked);
        }
    }

    private static JavaShape ofRecord(Class<?> type) throws NoSuchMethodException, IllegalAccessException {
        List<RecordComponent> components = List.of(type.getRecordComponents());
        Constructor<?> canonical = type.getDeclaredConstructor(
                components.stream().map(RecordComponent::getType).toArray(Class<?>[]::new));
        return new JavaShape(
                components.stream()
                        .map(each -> new Part(each.getName(), each.getGenericType()))
                        .toList(),
                MethodHandles.lookup()
                        .unreflectConstructor(opened(canonical))
                        .asFixedArity()
                        .asSpreader(Object[].class, components.size())
                        .asType(MAKES),
                List.of());
    }

    /**
     * Uses the bean's setters and public fields or, if it has no setter, all its fields. A transient field excludes its
     * property.
     */
    private static JavaShape ofBean(Class<?> type)
            throws NoSuchMethodException, InstantiationException, IllegalAccessException {
        if (Modifier.isAbstract(type.getModifiers())) {
            throw new InstantiationException();
        }
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle constructor = lookup.unreflectConstructor(opened(type.getDeclaredConstructor()));
        Map<String, Field> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            Stream.of(owner.getDeclaredFields())
                    .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
                    .forEach(field -> fields.putIfAbsent(field.getName(), field));
        }
        Map<String, Method> methods = settersOf(type, fields);
        List<Part> parts = new ArrayList<>();
        List<MethodHandle> setters = new ArrayList<>();
        for (Map.Entry<String, Method> setter : methods.entrySet()) {
            Field field = fields.get(setter.getKey());
            if (field == null || !Modifier.isTransient(field.getModifiers())) {
                parts.add(new Part(setter.getKey(), setter.getValue().getGenericParameterTypes()[0]));
                setters.add(lookup.unreflect(opened(setter.getValue()))
                        .asFixedArity()
                        .asType(SETS));
            }
        }
        for (Field field : fields.values()) {
            if ((field.getModifiers() & (Modifier.TRANSIENT | Modifier.FINAL)) == 0
                    && !methods.containsKey(field.getName())
                    && (methods.isEmpty() || Modifier.isPublic(field.getModifiers()))) {
                parts.add(new Part(field.getName(), field.getGenericType()));
                setters.add(lookup.unreflectSetter(opened(field)).asType(SETS));
            }
        }
        if (parts.isEmpty()) {
            throw new RowMismatchException(type.getName() + " has no setter or field that a row could fill");
        }
        return new JavaShape(
                parts,
                MethodHandles.dropArguments(constructor, 0, Object[].class).asType(MAKES),
                setters);
    }

    private static Map<String, Method> settersOf(Class<?> type, Map<String, Field> fields) {
        Map<String, List<Method>> overloads = Stream.of(type.getMethods())
                .filter(method -> method.getName().matches("set\\p{Lu}.*")
                        && method.getParameterCount() == 1
                        && !Modifier.isStatic(method.getModifiers()))
                .collect(Collectors.groupingBy(
                        method -> Character.toLowerCase(method.getName().charAt(3))
                                + method.getName().substring(4)));
        Map<String, Method> setters = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        overloads.forEach((name, methods) -> {
            Field field = fields.get(name);
            List<Method> fitting = methods.size() == 1
                    ? methods
                    : methods.stream()
                            .filter(method -> !method.isBridge()
                                    && (field == null || field.getType() == method.getParameterTypes()[0]))
                            .toList();
            if (fitting.size() != 1) {
                throw new RowMismatchException(type.getName() + " has several setters for " + name + ". Keep one");
            }
            setters.put(name, fitting.get(0));
        });
        return setters;
    }

    private static <T extends AccessibleObject> T opened(T member) {
        member.trySetAccessible();
        return member;
    }
}
