package io.wakeline.cdc.spring;

import com.google.common.primitives.Ints;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;
import java.time.Duration;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.context.ApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;

/** The sink of one instance's listeners, whose keys are the settings of {@link Handlers}. */
record ListenerSinks(ApplicationContext context, Listeners listeners, String instance) implements SinkProvider {
    @Override
    public String type() {
        return "listeners of " + instance;
    }

    @Override
    public ChangeSink create(Settings settings) {
        Handlers.Builder handlers = listeners.isTransactional(instance)
                ? Handlers.builder(
                        new SpringTransaction(only(PlatformTransactionManager.class), only(DataSource.class)))
                : Handlers.builder();
        settings.count("lanes").map(Ints::saturatedCast).ifPresent(handlers::lanes);
        settings.count("batchSize").map(Ints::saturatedCast).ifPresent(handlers::batchSize);
        settings.count("commitEveryChanges").map(Ints::saturatedCast).ifPresent(handlers::commitEveryChanges);
        Optional<Duration> pause = settings.duration("retryPause");
        Optional<Integer> retries =
                settings.optionalText("retries").filter("0"::equals).isPresent()
                        ? Optional.of(0)
                        : settings.count("retries").map(Ints::saturatedCast);
        handlers.retries(retries.orElse(Handlers.DEFAULT_RETRIES), pause.orElse(Handlers.DEFAULT_PAUSE));
        return listeners.addTo(handlers, instance).build();
    }

    private <T> T only(Class<T> type) {
        return Optional.ofNullable(context.getBeanProvider(type).getIfUnique())
                .orElseThrow(() -> new ConfigurationException(
                        "A transactional listener needs one " + type.getSimpleName() + " bean, or a primary one"));
    }
}
