package io.wakeline.cdc.logger.testing;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A source for the SDK's own tests: a list of transactions that it replays from any position. Its tables start empty. */
public final class QueueSource implements ChangeSource {
    public static final TableSchema ORDERS = table("public.orders");
    public static final TableSchema NOTES = table("public.notes");

    private record Item(Instant time, Consumer<ChangeWriter> changes) {}

    private final List<TableSchema> tables;
    private final List<Item> items = Collections.synchronizedList(new ArrayList<>());
    private final Semaphore arrivals = new Semaphore(0);
    private volatile int acknowledged;
    private volatile boolean rollsBack = true;

    public QueueSource(TableSchema... tables) {
        this.tables = tables.length == 0 ? List.of(ORDERS, NOTES) : List.of(tables);
    }

    public static TableSchema table(String name) {
        return TableSchema.builder(name)
                .column("id", ValueKind.INT32)
                .column("text", ValueKind.TEXT)
                .key("id")
                .build();
    }

    public static Row row(TableSchema table, int id) {
        return Row.of(table, id, "row " + id);
    }

    /** Commits one transaction that inserts these ids. */
    public void insert(TableSchema table, int... ids) {
        commit(out -> IntStream.of(ids).forEach(id -> out.insert(row(table, id))));
    }

    public void commit(Consumer<ChangeWriter> changes) {
        commit(Instant.now(), changes);
    }

    public void commit(Instant time, Consumer<ChangeWriter> changes) {
        items.add(new Item(time, changes));
        arrivals.release();
    }

    /** Has it promise to write only what has committed. */
    public void neverRollBack() {
        rollsBack = false;
    }

    @Override
    public boolean mayRollBack() {
        return rollsBack;
    }

    /** How many transactions the logger has said are durable. */
    public int acknowledged() {
        return acknowledged;
    }

    @Override
    public SourceSession open(SourceContext context) {
        return new Session(context.resumeAfter()
                .map(point -> ByteReader.intAt(point.position(), 0))
                .orElse(0));
    }

    private final class Session implements SourceSession {
        private int next;
        private long barrier;
        private int barrierAt;
        private boolean idle;

        Session(int next) {
            if (next < acknowledged) {
                throw new GapException("The log lost acknowledged transactions");
            }
            this.next = next;
        }

        @Override
        public Survey survey(Predicate<TableName> wanted) {
            return Survey.of(
                    tables.stream().filter(table -> wanted.test(table.table())).toList());
        }

        @Override
        public void follow(Set<TableName> names, ChangeWriter out) {
            end(out);
        }

        @Override
        public boolean poll(ChangeWriter out) {
            if (next >= barrierAt) {
                out.barrier(barrier);
            }
            if (next == items.size()) {
                awaitArrival();
                return false;
            }
            idle = false;
            Item item = items.get(next++);
            out.begin(item.time());
            item.changes().accept(out);
            end(out);
            return true;
        }

        @Override
        public Load load(Set<TableName> names) {
            return out -> {
                out.begin(Instant.EPOCH);
                tables.stream().filter(table -> names.contains(table.table())).forEach(out::startLoad);
                end(out);
                return false;
            };
        }

        @Override
        public void barrier(long id) {
            barrier = id;
            barrierAt = items.size();
            idle = false;
        }

        @Override
        public void acknowledge(byte[] position) {
            acknowledged = ByteReader.intAt(position, 0);
        }

        @Override
        public void close() {}

        private void awaitArrival() {
            try {
                if (idle && arrivals.tryAcquire(2, TimeUnit.MILLISECONDS)) {
                    arrivals.drainPermits();
                }
                idle = true;
            } catch (InterruptedException interrupted) {
                throw new IllegalStateException(interrupted);
            }
        }

        private void end(ChangeWriter out) {
            out.commit(ByteBuffer.allocate(4).putInt(next).array());
        }
    }
}
