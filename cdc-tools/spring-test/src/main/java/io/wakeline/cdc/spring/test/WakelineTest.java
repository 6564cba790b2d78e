package io.wakeline.cdc.spring.test;

import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.context.ConfigDataApplicationContextInitializer;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.AliasFor;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/**
 * Tests listeners with no database. The context has only the given beans and an {@link EmbeddedLogger}, whose source is empty at the
 * start of each test. A listener is called with no transaction and no retry, and what it throws comes out of {@code awaitCaughtUp()}.
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith({SpringExtension.class, ListenersExtension.class})
@ContextConfiguration(initializers = ConfigDataApplicationContextInitializer.class)
@Import(ListenersExtension.Beans.class)
public @interface WakelineTest {
    /** The listeners' classes, and any other components or configurations that they need. */
    @AliasFor(annotation = ContextConfiguration.class, attribute = "classes")
    Class<?>[] value();
}
