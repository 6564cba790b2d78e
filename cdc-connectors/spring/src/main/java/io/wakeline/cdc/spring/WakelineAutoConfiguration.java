package io.wakeline.cdc.spring;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.wakeline.cdc.micrometer.WakelineMetrics;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Runs the pipeline that the {@code wakeline.*} properties and the {@link WakelineListener} methods describe. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "wakeline.enabled", matchIfMissing = true)
public final class WakelineAutoConfiguration {
    private static final String BOOT_4_HEALTH = "org.springframework.boot.health.contributor.HealthIndicator";

    @Bean
    Wakeline wakeline(ApplicationContext context) {
        return new Wakeline(context);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static final class Metrics {
        @Bean
        MeterBinder wakelineMetrics(Wakeline wakeline) {
            return registry -> wakeline.observe(pipeline -> new WakelineMetrics(pipeline.monitor()).bindTo(registry));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = BOOT_4_HEALTH)
    @ConditionalOnBooleanProperty(name = "management.health.wakeline.enabled", matchIfMissing = true)
    static final class HealthOfBoot4 {
        @Bean
        HealthIndicator wakelineHealthIndicator(Wakeline wakeline) {
            return () -> {
                PipelineHealth health = PipelineHealth.of(wakeline);
                return Health.status(health.status())
                        .withDetails(health.details())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnMissingClass(BOOT_4_HEALTH)
    @ConditionalOnBooleanProperty(name = "management.health.wakeline.enabled", matchIfMissing = true)
    static final class HealthOfBoot3 {
        @Bean
        org.springframework.boot.actuate.health.HealthIndicator wakelineHealthIndicator(Wakeline wakeline) {
            return () -> {
                PipelineHealth health = PipelineHealth.of(wakeline);
                return org.springframework.boot.actuate.health.Health.status(health.status())
                        .withDetails(health.details())
                        .build();
            };
        }
    }
}
