package io.wakeline.cdc.mysql;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Replays a group's events once it is known which of them count: after a rollback to a savepoint, and at an XA commit.
 * A small group comes from memory. Otherwise it is read from the binlog again, so neither its size nor a restart can
 * lose it.
 */
final class Replays {
    private static final long MOST_HELD_BYTES = 16 << 20;
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private final Server server;
    private final Charsets charsets;
    private final Map<String, Group> held = new HashMap<>();
    private long heldBytes;
    private volatile @Nullable EventStream second;

    Replays(Server server, Charsets charsets) {
        this.server = server;
        this.charsets = charsets;
    }

    /** Keeps a prepared transaction in memory, if there is room. */
    void hold(Group prepared) {
        if (heldBytes + prepared.keptBytes() <= MOST_HELD_BYTES) {
            held.put(prepared.xid(), prepared);
            heldBytes += prepared.keptBytes();
        }
    }

    @Nullable
    Group release(String xid) {
        Group group = held.remove(xid);
        heldBytes -= group == null ? 0 : group.keptBytes();
        return group;
    }

    /** {@code seen} is null if this session has not seen the group. */
    void replay(@Nullable Group seen, KnownTables.Prepared where, Consumer<Event> content) {
        Group known = seen != null ? seen : fromServer(where, start -> new Group(start, 0), (event, index) -> {});
        while (known.missesSavepoints()) {
            known = readAgain(known, where, (event, index) -> {});
        }
        Group whole = known;
        readAgain(whole, where, (event, index) -> {
            if (!whole.isUndone(index) || event.kind() == Event.Kind.TABLE_MAP) {
                content.accept(event);
            }
        });
    }

    private Group readAgain(Group seen, KnownTables.Prepared where, ObjLongConsumer<Event> content) {
        return seen.kept()
                .map(events -> read(seen.again(), events.iterator()::next, content))
                .orElseGet(() -> fromServer(where, start -> seen.again(), content));
    }

    /** Any thread may call it. */
    void abort() {
        Optional.ofNullable(second).ifPresent(EventStream::abort);
    }

    private Group fromServer(
            KnownTables.Prepared where, Function<GroupStart, Group> groups, ObjLongConsumer<Event> content) {
        try (EventStream stream = EventStream.after(server, server.parse(where.before()))) {
            second = stream;
            Supplier<Event> events = () -> Stream.generate(() -> stream.next(PATIENCE))
                    .filter(event -> event != null && event.kind() != Event.Kind.HEARTBEAT)
                    .findFirst()
                    .orElseThrow();
            GroupStart start = Stream.generate(events)
                    .filter(event -> event.kind() == Event.Kind.GTID)
                    .map(GroupStart::of)
                    .filter(found -> found.gtid().toString().equals(where.gtid()))
                    .findFirst()
                    .orElseThrow();
            return read(groups.apply(start), events, content);
        } catch (ServerRefusal refusal) {
            throw refusal.code() == ServerRefusal.CANNOT_SEND_LOG
                    ? Gaps.of("The server has purged the log that holds the rows of transaction " + where.gtid())
                    : refusal;
        }
    }

    private Group read(Group group, Supplier<Event> events, ObjLongConsumer<Event> content) {
        for (Group.Step step = Group.Step.NONE; step == Group.Step.NONE || step == Group.Step.CONTENT; ) {
            Event event = events.get();
            step = group.add(event, charsets);
            if (step == Group.Step.CONTENT) {
                content.accept(event, group.events() - 1);
            }
        }
        return group;
    }
}
