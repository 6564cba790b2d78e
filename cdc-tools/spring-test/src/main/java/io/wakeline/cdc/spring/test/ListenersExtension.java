package io.wakeline.cdc.spring.test;

import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.spring.Listeners;
import io.wakeline.cdc.spring.WakelineListener;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/** Starts the context's logger for each test, and publishes it to the context's listeners. */
final class ListenersExtension implements BeforeEachCallback, AfterEachCallback {
    /** Not annotated as a component, so that the application's own scan skips it. */
    static final class Beans {
        @Bean
        @Fallback
        EmbeddedLogger wakelineEmbeddedLogger() {
            return EmbeddedLogger.likePostgres();
        }
    }

    @Override
    public void beforeEach(ExtensionContext test) throws IOException {
        ApplicationContext context = SpringExtension.getApplicationContext(test);
        EmbeddedLogger logger = context.getBean(EmbeddedLogger.class);
        logger.beforeEach(test);
        Listeners listeners = Listeners.of(context);
        for (String instance : listeners.instances()) {
            logger.publish(
                    listeners
                            .addTo(Handlers.builder().retries(0, Duration.ZERO), instance)
                            .build(),
                    publisher -> {
                        if (instance.equals(WakelineListener.EVERY_REPLICA_INSTANCE)) {
                            publisher.readFrom(DirectSource.temporary("test", logger.source(), "*.*"));
                        }
                    });
        }
        // A listener of every replica gets nothing from before it is listening.
        logger.awaitCaughtUp();
    }

    @Override
    public void afterEach(ExtensionContext test) throws IOException {
        SpringExtension.getApplicationContext(test)
                .getBean(EmbeddedLogger.class)
                .afterEach(test);
    }
}
