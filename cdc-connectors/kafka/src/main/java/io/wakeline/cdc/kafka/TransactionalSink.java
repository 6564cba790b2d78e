package io.wakeline.cdc.kafka;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.jspecify.annotations.Nullable;

/** Turns the publisher's commits into Kafka's transactions. */
final class TransactionalSink implements ChangeSink {

    private final Clients clients;
    private final Routing routing;
    private final Messenger messenger;
    private @Nullable ProducerSession session;

    TransactionalSink(Clients clients, Routing routing, Messenger messenger) {
        this.clients = clients;
        this.routing = routing;
        this.messenger = messenger;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) {
        messenger.open(context);
        try {
            session = new ProducerSession(clients, routing, context);
            return Optional.of(session.recover());
        } catch (KafkaException failure) {
            throw session != null ? session.translate(failure) : new WakelineException(Clients.cannotSetUp(failure));
        }
    }

    @Override
    public void write(Change change) {
        try {
            messenger.write(change, session());
        } catch (KafkaException | IllegalStateException failure) {
            throw session().translate(failure);
        }
    }

    @Override
    public void notice(TableNotice notice) {
        try {
            messenger.notice(notice, session());
        } catch (KafkaException | IllegalStateException failure) {
            throw session().translate(failure);
        }
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        try {
            session().commit(checkpoint);
        } catch (KafkaException | IllegalStateException failure) {
            throw session().translate(failure);
        }
    }

    @Override
    public void abort() {

        try {
            session().abort();
        } catch (KafkaException | IllegalStateException failure) {
            WakelineException translated = session().translate(failure);
            // The next producer settles the transaction, so a lost one needs no abort.
            if (!(translated instanceof RetryableException)) {
                throw translated;
            }
        }
    }

    @Override
    public void close() {
        if (session != null) {
            session.close();
            session = null;
        }
    }

    @Override
    public List<String> check() {
        try (Admin admin = clients.admin()) {
            return admin.describeCluster(new DescribeClusterOptions().timeoutMs(5000))
                    .nodes()
                    .toCompletionStage()
                    .handle((nodes, failure) -> failure == null
                            ? List.<String>of()
                            : List.of("Kafka does not answer: " + failure + ". Check bootstrap.servers, TLS and SASL"))
                    .toCompletableFuture()
                    .join();
        } catch (KafkaException failure) {
            return List.of(Clients.cannotSetUp(failure));
        }
    }

    @Override
    public List<String> check(SinkContext context, List<PlannedTable> planned) {
        List<TableSchema> tables = planned.stream().map(PlannedTable::schema).toList();

        try (Admin admin = clients.admin()) {
            AccessCheck access = new AccessCheck(clients, admin);
            access.topics(
                    List.of(Clients.compacted(routing.checkpointTopic(context))),
                    Set.of(AclOperation.READ, AclOperation.WRITE));
            access.topics(messenger.topics(tables), Set.of(AclOperation.WRITE));
            access.transactions(context);
            return Stream.concat(messenger.problems(context, tables).stream(), access.problems().stream())
                    .toList();
        } catch (KafkaException failure) {
            return List.of(Clients.cannotSetUp(failure));
        }
    }

    @Override
    public List<String> tables() {
        return messenger.tables();
    }

    @Override
    public CommitNeed commitNeed() {
        double age = session == null ? 0 : session.age();
        return age > 0.6 ? CommitNeed.NOW : age > 0.1 ? CommitNeed.AFTER_TRANSACTION : CommitNeed.NONE;
    }

    private ProducerSession session() {
        return requireNonNull(session, "The sink is not open");
    }
}
