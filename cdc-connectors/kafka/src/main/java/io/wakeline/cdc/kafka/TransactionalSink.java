package io.wakeline.cdc.kafka;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the publisher's commits into Kafka's transactions. */
final class TransactionalSink implements ChangeSink.Selective, CommitTiming {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionalSink.class);

    private final Clients clients;
    private final Routing routing;
    private final Messenger messenger;
    private @Nullable ProducerSession session;
    private @Nullable SinkContext context;

    /** The key of the checkpoint that this object has read or committed, if any. */
    private String checkpointKey = "";

    private boolean hasLookedForLostTopics;

    TransactionalSink(Clients clients, Routing routing, Messenger messenger) {
        this.clients = clients;
        this.routing = routing;
        this.messenger = messenger;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext opened) {
        boolean hasConnected = !checkpointKey.isEmpty();
        context = opened;
        messenger.open(opened, new Routes(routing, opened));
        Optional<Checkpoint> stored;
        try {
            session = new ProducerSession(clients, routing, opened);
            stored = session.recover();
            if (stored.isEmpty()) {
                opened.requireNoLostKey(Topics.names(session.admin()).stream()
                        .flatMap(topic -> routing.checkpointKeyOf(topic).stream())
                        .toList());
            }
        } catch (KafkaException failure) {
            if (hasConnected && KafkaErrors.isUnresolvedHost(failure)) {
                throw new RetryableException(KafkaErrors.cannotSetUp(failure) + ".");
            }
            throw session != null
                    ? session.translate(failure)
                    : new WakelineException(KafkaErrors.cannotSetUp(failure));
        }
        if (stored.isEmpty()) {
            return withoutCheckpoint(opened);
        }
        recordCheckpoint();
        return stored;
    }

    /**
     * Handles a checkpoint topic with no checkpoint. An instance with a directory keeps a copy there, which the
     * publisher uses if this returns empty. An instance with no directory detects the loss at its next start, from its
     * slot.
     */
    private Optional<Checkpoint> withoutCheckpoint(SinkContext opened) {
        String topic = routing.checkpointTopic(opened);
        String lost = "Topic " + topic + " has lost the checkpoint of instance " + opened.instance();
        if (opened.sole() && checkpointKey.equals(opened.key())) {
            throw new WakelineException(
                    lost + ". To start afresh with a load of every table, stop its processes and run: "
                            + Remedies.dropDirect(opened.instance()));
        } else if (!opened.sole() && new SinkState(opened).hadCheckpointIn(topic)) {
            LOG.warn(
                    "{}, which resumes from the copy in its folder. If its last run crashed, the last commit may be sent twice",
                    lost);
            return Optional.empty();
        }
        return Optional.of(Checkpoint.START);
    }

    private void recordCheckpoint() {
        SinkContext opened = requireNonNull(context);
        if (!checkpointKey.equals(opened.key()) && !opened.sole()) {
            new SinkState(opened).recordCheckpointIn(routing.checkpointTopic(opened));
        }
        checkpointKey = opened.key();
    }

    @Override
    public void write(Change change) {
        inSession(open -> messenger.write(change, open));
    }

    @Override
    public void notice(TableNotice notice) {
        inSession(open -> messenger.notice(notice, open));
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        inSession(open -> {
            // Warn of deleted topics here, since a table with no changes would never notice. This cannot be done in
            // open(): with no directory, the routes arrive later.
            if (!hasLookedForLostTopics) {
                Routes routes = routes();
                routes.lost(open.admin()).forEach(route -> LOG.warn("{}", routes.lostRows(route)));
                hasLookedForLostTopics = true;
            }
            open.commit(checkpoint);
        });
        recordCheckpoint();
    }

    /** Forgets deleted topics. By resetting, the user accepts that they lack the earlier messages. */
    @Override
    public void reset(Checkpoint checkpoint) {
        inSession(open -> routes().forgetAllLost(open.admin()));
        commit(checkpoint);
    }

    @Override
    public void abort() {
        try {
            inSession(ProducerSession::abort);
        } catch (RetryableException lost) {
            // No abort is needed, since the next producer resolves the transaction.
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
            return List.of(KafkaErrors.cannotSetUp(failure));
        }
    }

    @Override
    public List<String> check(SinkContext checked, List<PlannedTable> planned) {
        List<TableSchema> tables = planned.stream().map(PlannedTable::schema).toList();
        try (Admin admin = clients.admin()) {
            AccessCheck access = new AccessCheck(clients, admin);
            access.topics(
                    List.of(Topics.compacted(routing.checkpointTopic(checked))),
                    Set.of(AclOperation.READ, AclOperation.WRITE));
            access.topics(messenger.topics(tables), Set.of(AclOperation.WRITE));
            access.transactions(checked);
            Set<Optional<TableName>> loadable = tables.stream()
                    .filter(table -> !table.eventsOnly())
                    .map(table -> Optional.of(table.table()))
                    .collect(Collectors.toSet());
            Routes routes = new Routes(routing, checked);
            return Streams.concat(
                            messenger.problems(checked, tables).stream(),
                            access.problems().stream(),
                            routes.lost(admin).stream()
                                    .filter(route -> loadable.contains(route.table()))
                                    .map(routes::lostRows))
                    .toList();
        } catch (KafkaException failure) {
            return List.of(KafkaErrors.cannotSetUp(failure));
        }
    }

    @Override
    public List<String> tables() {
        return messenger.tables();
    }

    @Override
    public Need commitNeed() {
        double age = session == null ? 0 : session.age();
        return age > ProducerSession.MAX_AGE ? Need.NOW : age > 0.1 ? Need.AFTER_TRANSACTION : Need.NONE;
    }

    private Routes routes() {
        return new Routes(routing, requireNonNull(context));
    }

    private void inSession(Consumer<ProducerSession> action) {
        ProducerSession open = requireNonNull(session, "The sink is not open");
        try {
            action.accept(open);
        } catch (KafkaException | IllegalStateException failure) {
            throw open.translate(failure);
        }
    }
}
