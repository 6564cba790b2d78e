package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SourceContext;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Buffers the large transactions that the server streams while they are open. At a commit, it replays exactly the
 * messages that the server would have sent without streaming. If it cannot be sure of that, it throws an
 * {@link UnusableException}, and the transaction has to be read again in one piece.
 */
final class OpenTransactions implements AutoCloseable {
    private static final int BLOCK_SIZE = 256 << 10;

    /** It bounds the memory for one transaction's savepoints, and the query that checks them. */
    private static final int MOST_SAVEPOINTS = 10_000;

    /**
     * The files leave free the reserve, plus this many bytes, plus three times their own size, so that the log has room
     * for their rows.
     */
    private static final long SPARE_BYTES = 1L << 30;

    /** The stream gives only the low 32 bits of each id. The full id is the match nearest to the server's latest. */
    private static final String ANY_ROLLED_BACK = """
            select bool_or(coalesce(pg_xact_status((latest + (((low - latest) & 4294967295) # 2147483648) - 2147483648)::text::xid8), 'aborted') = 'aborted')
              from unnest(?::bigint[]) low, (select pg_snapshot_xmax(pg_current_snapshot())::text::bigint offset 0) server (latest)""";

    /** Says why the buffered transactions cannot be used. */
    static final class UnusableException extends RuntimeException {
        UnusableException(String reason) {
            super(reason);
        }
    }

    /**
     * One buffered transaction.
     *
     * @param savepoints the ids of the subtransactions that have a message
     * @param tables the transaction's first description of each table
     * @param overtaken the tables that another transaction, which committed in the meantime, described differently
     */
    private record Held(
            int xid, HeldMessages messages, Set<Long> savepoints, Map<Long, Relation> tables, Set<Long> overtaken) {
        Held(int xid, Path folder) {
            this(xid, new HeldMessages(folder), new HashSet<>(), new HashMap<>(), new HashSet<>());
        }
    }

    private final Database database;
    private final SourceContext.Scratch scratch;
    private final Map<Integer, Held> transactions = new HashMap<>();
    private final ByteWriter block = new ByteWriter();
    private @Nullable FileStore disk;
    private @Nullable Held receiving;
    private @Nullable Held committed;
    private @Nullable ByteReader begin;
    private @Nullable ByteReader end;

    OpenTransactions(Database database, SourceContext.Scratch scratch) {
        this.database = database;
        this.scratch = scratch;
    }

    boolean isEmpty() {
        return transactions.isEmpty();
    }

    /** Whether the stream is in the middle of a part. */
    boolean isReceiving() {
        return receiving != null;
    }

    /** Offers a message of the stream, positioned after its type. Returns whether this class consumed it. */
    boolean take(int type, ByteReader message) {
        if (receiving != null) {
            receive(receiving, type, message);
        } else if (type == 'S') {
            start(message.readInt(), message.readBoolean());
        } else if (type == 'A') {
            abort(message.readInt(), message.readInt());
        } else if (type == 'c') {
            commit(message.readInt(), message);
        } else {
            if (type == 'R' && !transactions.isEmpty()) {
                compare(peek(message));
            }
            return false;
        }
        return true;
    }

    /** The next message of the committed transaction, or null if no transaction is being replayed. */
    @Nullable
    ByteReader next() {
        if (committed == null) {
            return null;
        }
        ByteReader message = begin != null ? begin : committed.messages().take();
        begin = null;
        if (message != null) {
            return message;
        }
        forget(committed);
        committed = null;
        return end;
    }

    /** Forgets everything, since a new stream sends it again. */
    @Override
    public void close() {
        transactions.values().forEach(held -> held.messages().close());
        transactions.clear();
        block.clear();
        receiving = null;
        committed = null;
    }

    private void start(int xid, boolean first) {
        if (first == transactions.containsKey(xid)) {
            throw new UnusableException("the parts of a transaction arrived out of order");
        }
        receiving = transactions.computeIfAbsent(xid, id -> new Held(id, scratch.folder()));
    }

    private void receive(Held held, int type, ByteReader message) {
        if (type == 'E') {
            store(held);
            receiving = null;
        } else if (type == 'M') {
            // It comes under the transaction's own id, whichever savepoint it was sent in.
            throw new UnusableException("a transaction has a logical message");
        } else if (type != 'O') {
            int writer = message.readInt();
            if (writer != held.xid()
                    && held.savepoints().add(Integer.toUnsignedLong(writer))
                    && held.savepoints().size() > MOST_SAVEPOINTS) {
                throw new UnusableException("a transaction has more than " + MOST_SAVEPOINTS + " savepoints");
            }
            if (type == 'R') {
                Relation table = peek(message);
                held.tables().putIfAbsent(table.oid(), table);
            }
            HeldMessages.append(type, message, block);
            if (block.size() >= BLOCK_SIZE) {
                store(held);
            }
        }
    }

    /** A schema can be renamed while a transaction writes to its tables. The older description must not come last. */
    private void compare(Relation table) {
        transactions.values().stream()
                .filter(held -> !held.tables().getOrDefault(table.oid(), table).equals(table))
                .forEach(held -> held.overtaken().add(table.oid()));
    }

    private static Relation peek(ByteReader message) {
        return Relation.read(new ByteReader(message.array(), message.skip(0), message.remaining()));
    }

    private void store(Held held) {
        if (block.size() == 0) {
            return;
        }
        long stored = transactions.values().stream()
                .mapToLong(each -> each.messages().size())
                .sum();
        try {
            disk = disk == null ? Files.getFileStore(scratch.folder()) : disk;
            if (disk.getUsableSpace() - scratch.reserve() < SPARE_BYTES + 3 * (stored + block.size())) {
                throw new UnusableException("the disk has too little room to hold them");
            }
            held.messages().add(block);
        } catch (IOException | WakelineException failure) {
            throw new UnusableException("they could not be held (" + failure + ")");
        }
    }

    private void abort(int xid, int aborted) {
        Held held = transactions.get(xid);
        if (held != null && aborted == xid) {
            forget(held);
        } else if (held != null) {
            // Even if none of its rows came, the server may have dropped others' changes to the catalog with them.
            throw rolledBack();
        }
    }

    /**
     * Asks the server about savepoints, because the stream does not always report their rollback, for example if the
     * server had spilled their rows.
     */
    private void commit(int xid, ByteReader message) {
        Held held = requireNonNull(transactions.get(xid), "The server committed a transaction that it had not sent");
        if (!held.overtaken().isEmpty()) {
            throw new UnusableException("a table changed while a transaction wrote to it");
        }
        if (!held.savepoints().isEmpty()
                && database.queryOne(
                        ANY_ROLLED_BACK, row -> row.getBoolean(1), (Object) Longs.toArray(held.savepoints()))) {
            throw rolledBack();
        }
        int flags = message.readByte();
        long commitLsn = message.readLong();
        long endLsn = message.readLong();
        long time = message.readLong();

        ByteWriter first = new ByteWriter();
        first.write('B');
        first.writeLong(commitLsn);
        first.writeLong(time);
        first.writeInt(xid);
        begin = new ByteReader(first.toByteArray());

        ByteWriter closing = new ByteWriter();
        closing.write('C');
        closing.write(flags);
        closing.writeLong(commitLsn);
        closing.writeLong(endLsn);
        end = new ByteReader(closing.toByteArray());
        committed = held;
    }

    private void forget(Held held) {
        transactions.remove(held.xid());
        held.messages().close();
    }

    private static UnusableException rolledBack() {
        return new UnusableException("a transaction was rolled back to a savepoint");
    }
}
