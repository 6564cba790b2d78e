package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares each stored {@link Route} with its topic, to notice one that was deleted or given more partitions. */
final class Routes {
    private static final Logger LOG = LoggerFactory.getLogger(Routes.class);

    private final Routing routing;
    private final SinkState state;
    private final String instance;

    Routes(Routing routing, SinkContext context) {
        this.routing = routing;
        this.state = new SinkState(context);
        this.instance = context.instance();
    }

    /** Creates the topic at its first use, and refuses a table whose rows were lost with its topic. */
    Route ofTable(TableSchema table, ProducerSession session) {
        NewTopic topic = routing.newTopicOf(table.table());
        if (table.eventsOnly()) {
            return ofEvents(topic, Optional.of(table.table()), session);
        }
        Optional<Route> stored = state.route(topic.name(), Optional.of(table.table()));
        if (stored.isPresent() && isLost(stored.get(), session.find(topic.name()))) {
            throw new TableRefusedException(lostRows(stored.get()));
        }
        Route route = stored.orElseGet(() -> create(topic, Optional.of(table.table()), session));
        if (session.ensure(topic).partitions().size() > route.partitions() && routing.isKeyed(table)) {
            warnOfUnusedPartitions(route, "run: " + Remedies.reloadFor(instance, List.of(table.table())));
        }
        return route;
    }

    /**
     * Returns the route for events, which cannot be reloaded. So a deleted topic is simply recreated, and added
     * partitions are used only if the sink's {@code partitions} setting asks for them.
     */
    Route ofEvents(NewTopic topic, Optional<TableName> table, ProducerSession session) {
        Optional<Route> stored = state.route(topic.name(), table);
        if (stored.isPresent() && isLost(stored.get(), session.find(topic.name()))) {
            LOG.warn(
                    "Topic {} was deleted with the events that instance {} had sent. It gets only later events. To send earlier ones again, reset the instance",
                    topic.name(),
                    instance);
            stored = Optional.empty();
        }
        Route route = stored.orElseGet(() -> create(topic, table, session));
        int partitions = session.ensure(topic).partitions().size();
        if (partitions == route.partitions()) {
            return route;
        } else if (routing.partitions().equals(Optional.of(partitions))) {
            LOG.warn(
                    "Topic {} now uses {} partitions, as the sink's setting says. A key's later events may be read before its earlier ones",
                    topic.name(),
                    partitions);
            return store(route.withPartitions(partitions));
        }
        warnOfUnusedPartitions(route, "let the consumers catch up, and set the sink's partitions to " + partitions);
        return route;
    }

    Route store(Route route) {
        return state.store(route);
    }

    /**
     * Forgets the route if its topic was deleted. Safe at a full load or a truncate, when the lost messages no longer
     * matter.
     */
    void forgetIfLost(TableName table, ProducerSession session) {
        state.route(routing.topicOf(table), Optional.of(table))
                .filter(route -> isLost(route, session.find(route.topic())))
                .ifPresent(state::remove);
    }

    void forgetAllLost(Admin admin) {
        lost(admin).forEach(state::remove);
    }

    /** The routes of tables whose topics were deleted. */
    List<Route> lost(Admin admin) {
        List<Route> routes = state.routes().stream()
                .filter(route -> route.table()
                        .filter(table -> routing.topicOf(table).equals(route.topic()))
                        .isPresent())
                .toList();
        Map<String, Optional<TopicDescription>> topics =
                Topics.describeVisible(admin, routes.stream().map(Route::topic).toList());
        return routes.stream()
                .filter(route -> topics.containsKey(route.topic())
                        && isLost(route, topics.getOrDefault(route.topic(), Optional.empty())))
                .toList();
    }

    String lostRows(Route route) {
        TableName table = route.table().orElseThrow();
        return "Topic " + route.topic() + " was deleted with the rows of " + table + " that instance " + instance
                + " had sent. To fill it again, run: " + Remedies.reloadFor(instance, List.of(table));
    }

    private Route create(NewTopic topic, Optional<TableName> table, ProducerSession session) {
        TopicDescription found = session.ensure(topic);
        return store(new Route(
                topic.name(), table, found.topicId(), found.partitions().size(), List.of()));
    }

    /** Brokers before Kafka 2.8 have no topic ids, but a topic never loses a partition. */
    private static boolean isLost(Route route, Optional<TopicDescription> topic) {
        return topic.filter(found -> found.topicId().equals(route.topicId())
                        && found.partitions().size() >= route.partitions())
                .isEmpty();
    }

    private static void warnOfUnusedPartitions(Route route, String remedy) {
        LOG.warn(
                "Topic {} has been given more partitions. Messages still go to the first {}, so that no key moves. To use all, {}",
                route.topic(),
                route.partitions(),
                remedy);
    }
}
