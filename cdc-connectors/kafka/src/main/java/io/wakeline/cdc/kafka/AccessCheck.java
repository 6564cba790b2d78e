package io.wakeline.cdc.kafka;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.spi.SinkContext;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Finds which of the sink's ACLs are missing, and creates nothing. For a topic that does not exist yet, Kafka cannot
 * say whether a client may read or write it.
 */
final class AccessCheck {
    private final Clients clients;
    private final Admin admin;
    private final List<String> problems = new ArrayList<>();

    AccessCheck(Clients clients, Admin admin) {
        this.clients = clients;
        this.admin = admin;
    }

    List<String> problems() {
        return problems;
    }

    void topics(Collection<NewTopic> topics, Set<AclOperation> needed) {
        Map<String, KafkaFuture<TopicDescription>> found = admin.describeTopics(
                        topics.stream().map(NewTopic::name).toList(),
                        new DescribeTopicsOptions().includeAuthorizedOperations(true))
                .topicNameValues();
        for (NewTopic topic : topics) {
            KafkaFuture<TopicDescription> description = requireNonNull(found.get(topic.name()));
            Throwable failure = Clients.failureOf(description).orElse(null);
            Set<AclOperation> lacking = EnumSet.copyOf(needed);
            if (failure == null) {
                lacking.removeAll(Objects.requireNonNullElse(
                        description
                                .toCompletionStage()
                                .toCompletableFuture()
                                .join()
                                .authorizedOperations(),
                        needed));
            } else if (failure instanceof UnknownTopicOrPartitionException) {
                failure = Clients.failureOf(
                                admin.createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true))
                                        .all())
                        .orElse(null);
                lacking = failure == null ? Set.of() : Set.of(AclOperation.CREATE);
            }
            if (failure != null && !(failure instanceof AuthorizationException)) {
                problems.add("Kafka refuses topic " + topic.name() + ": " + failure.getMessage());
            } else if (!lacking.isEmpty()) {
                problems.add("Kafka's user lacks the ACL " + lacking + " on topic " + topic.name());
            }
        }
    }

    /** Checks the transactional id. Using an id fences its current producer, so it is tried only if it is unused. */
    void transactions(SinkContext context) {
        String id = clients.transactionalId(context);
        Throwable failure =
                Clients.failureOf(admin.describeTransactions(List.of(id)).all()).orElse(null);
        if (failure instanceof TransactionalIdNotFoundException) {
            try (KafkaProducer<byte[], byte[]> producer = clients.producer(context)) {
                producer.initTransactions();
                failure = null;
            } catch (KafkaException refused) {
                failure = KafkaErrors.rootCause(refused);
            }
        }
        if (failure instanceof AuthorizationException) {
            problems.add("Kafka's user lacks the ACL [WRITE] on transactional id " + id);
        } else if (failure != null) {
            problems.add("Kafka refuses transactions: " + failure.getMessage());
        }
    }
}
