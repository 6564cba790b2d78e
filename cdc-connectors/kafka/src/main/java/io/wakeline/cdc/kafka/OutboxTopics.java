package io.wakeline.cdc.kafka;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * Restricts the topics that outbox rows may name, by a prefix or a list.
 *
 * @param allowed the only names that may follow the prefix; empty to allow any
 */
record OutboxTopics(Routing routing, String prefix, Set<String> allowed) {
    List<String> problems() {
        List<String> problems = new ArrayList<>();
        if (routing.topic() == null && allowed.isEmpty() && (routing.prefix() + prefix).isEmpty()) {
            problems.add("With no prefix, a row could name any topic. Give the outbox a prefix, or list its topics");
        }
        (allowed.isEmpty() ? Stream.of("a") : allowed.stream())
                .forEach(name -> objection(name)
                        .ifPresent(reason -> problems.add("The outbox's "
                                + (allowed.isEmpty() ? "prefix " + prefix : "topic " + routing.prefix() + prefix + name)
                                + " " + reason)));
        return problems;
    }

    /** Returns why a topic name is refused, if it is. The reason omits the name, which is a row's value. */
    Optional<String> objection(String name) {
        String topic = routing.prefix() + prefix + name;
        if (routing.topic() != null) {
            return Optional.empty();
        } else if (!allowed.isEmpty() && !allowed.contains(name)) {
            return Optional.of("is none of " + new TreeSet<>(allowed));
        } else if (name.isEmpty() || !Routing.isLegal(topic)) {
            return Optional.of("is not 1 to 249 of the ASCII letters, digits, '.', '_' and '-'");
        }
        return topic.startsWith("__") || topic.contains("wakeline-checkpoint-") || topic.endsWith(Routing.SCHEMA_TOPIC)
                ? Optional.of("is reserved for Kafka or for Wakeline")
                : Optional.empty();
    }

    NewTopic topicOf(String name) {
        return new NewTopic(
                routing.topic() != null ? routing.topic() : routing.prefix() + prefix + name,
                routing.partitions(),
                Optional.empty());
    }

    /** Returns the topics that are known in advance, without reading a row. */
    List<NewTopic> known() {
        return (routing.topic() != null ? Stream.of("") : allowed.stream().sorted())
                .map(this::topicOf)
                .toList();
    }
}
