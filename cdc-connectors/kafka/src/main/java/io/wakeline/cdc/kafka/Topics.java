package io.wakeline.cdc.kafka;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Describes and creates topics. */
final class Topics {
    private static final Duration CREATION_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration CREATION_POLL = Duration.ofMillis(10);

    private Topics() {}

    /**
     * Defines a compacted topic with one partition. It sets nothing else, since hosted clusters refuse most settings.
     */
    static NewTopic compacted(String name) {
        return new NewTopic(name, Optional.of(1), Optional.empty()).configs(Map.of("cleanup.policy", "compact"));
    }

    /** Empty if there is no such topic. */
    static Optional<TopicDescription> describe(Admin admin, String topic) {
        return Clients.resultUnless(
                UnknownTopicOrPartitionException.class,
                requireNonNull(
                        admin.describeTopics(List.of(topic)).topicNameValues().get(topic)));
    }

    /** Like {@link #describe} for many topics. Omits those that this role may not see. */
    static Map<String, Optional<TopicDescription>> describeVisible(Admin admin, Collection<String> topics) {
        Map<String, Optional<TopicDescription>> found = new HashMap<>();
        admin.describeTopics(Set.copyOf(topics)).topicNameValues().forEach((topic, call) -> {
            if (!(Clients.failureOf(call).orElse(null) instanceof AuthorizationException)) {
                found.put(topic, Clients.resultUnless(UnknownTopicOrPartitionException.class, call));
            }
        });
        return found;
    }

    /** Lists the topics that this role may see. */
    static Set<String> names(Admin admin) {
        return Clients.resultUnless(
                        AuthorizationException.class, admin.listTopics().names())
                .orElse(Set.of());
    }

    /** Creates a topic and waits until it is visible. Brokers learn of it shortly after the controller has answered. */
    static TopicDescription create(Admin admin, NewTopic topic) {
        Clients.resultUnless(
                TopicExistsException.class, admin.createTopics(List.of(topic)).all());
        for (Deadline timeout = Deadline.after(CREATION_TIMEOUT); !timeout.passed(); ) {
            Optional<TopicDescription> found = describe(admin, topic.name());
            if (found.isPresent()) {
                return found.get();
            }
            LockSupport.parkNanos(CREATION_POLL.toNanos());
        }
        throw new RetryableException("Kafka has not finished creating topic " + topic.name() + ".");
    }

    /** Empty if this role lacks the ACL DESCRIBE_CONFIGS. */
    static Optional<String> cleanupPolicy(Admin admin, String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        Optional<Config> config = Clients.resultUnless(
                AuthorizationException.class,
                requireNonNull(admin.describeConfigs(List.of(resource)).values().get(resource)));
        return config.map(settings -> settings.get("cleanup.policy")).map(ConfigEntry::value);
    }
}
