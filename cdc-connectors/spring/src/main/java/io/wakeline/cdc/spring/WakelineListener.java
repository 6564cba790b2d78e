package io.wakeline.cdc.spring;

import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.RowEvent;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Gives a bean's method the changes of a table. Its one parameter is a {@link RowEvent} of a record or a bean, or a list of those
 * for batches. It is called as one of {@link Handlers} is, and through the bean's proxy.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface WakelineListener {
    /** A table or a pattern, such as {@code public.products}. It may hold placeholders. */
    String value();

    /** Listeners of one instance share a checkpoint, and stop together. In direct mode, each instance has a slot of its own. */
    String instance() default "listeners";

    /**
     * Runs all listeners of this instance in a transaction of Spring's, which also stores the checkpoint. What they write to the
     * application's database then takes effect exactly once.
     */
    boolean transactional() default false;
}
