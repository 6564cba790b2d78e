package io.wakeline.cdc.spring;

import io.wakeline.cdc.extract.DropEvent;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.KeyEvent;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.extract.TransactionEvent;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a bean's method as a handler of some tables' changes, with the guarantees of {@link Handlers}. Calls go through
 * the bean's proxy. The method has one parameter, whose type decides what it receives:
 *
 * <ul>
 *   <li>a {@link RowEvent} of a record or a bean, or a list of those for batches;
 *   <li>a {@link TransactionEvent}, or a list of those for several transactions at a time;
 *   <li>a {@link KeyEvent}, once for each distinct key of a transaction. It needs {@link #keys};
 *   <li>a {@link DropEvent}.
 * </ul>
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface WakelineListener {
    /** The instance that a listener belongs to by default. */
    String DEFAULT_INSTANCE = "listeners";

    /** The instance of all listeners that run on every replica. */
    String EVERY_REPLICA_INSTANCE = "every-replica";

    /** A table or a pattern, such as {@code public.products}. It may hold placeholders. */
    String value() default "";

    /** Several tables or patterns, in place of {@link #value}. */
    String[] tables() default {};

    /** For a {@link KeyEvent}: the column that holds the key, for each of the tables in their order. */
    String[] keys() default {};

    /** Listeners of one instance share a checkpoint, and stop together. In direct mode, each instance has a slot of its own. */
    String instance() default DEFAULT_INSTANCE;

    /**
     * Runs all listeners of this instance in a Spring transaction, which also stores the checkpoint. What they write
     * to the application's database then takes effect exactly once.
     */
    boolean transactional() default false;

    /**
     * Calls the method in every process, as a cache in each one's memory needs. It gets no existing rows, and no change from before the process
     * started. It gets a {@link RowEvent.Kind#CLEAR} once it is listening, and after any gap. All such listeners form one instance with one
     * temporary slot, whatever {@link #instance} says.
     */
    boolean everyReplica() default false;
}
