package io.wakeline.cdc.logger.internal.read;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.logger.internal.format.Entries;
import io.wakeline.cdc.logger.internal.format.EntryFrame;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.spi.SchemaCodec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decodes one group's frames. It skips unwanted tables and entries for other consumers without copying their rows. */
public final class GroupReader implements AutoCloseable {
    /** A schema that the frames have defined; its empty row stands for it. */
    private record Definition(Row empty, boolean wanted) {}

    private final FrameCursor cursor;
    private final Predicate<TableSchema> wanted;
    private final Predicate<Audience> addressed;
    private final Position after;
    private final long notBefore;
    private final List<Definition> definitions = new ArrayList<>();
    /** Keeps a schema the same object across restart frames, so that consumers can compare quickly. */
    private final Map<TableName, Definition> latest = new HashMap<>();

    private ByteReader body = new ByteReader(new byte[0]);
    private EntryFrame frame = new EntryFrame(false, 0, 0, 0, 0);
    private Instant committedAt = Instant.EPOCH;
    private SourceTransaction source = SourceTransaction.NONE;
    private boolean isAddressed;
    private long nextIndex;
    private @Nullable LogEntry head;

    public GroupReader(
            FrameCursor cursor,
            Predicate<TableSchema> wanted,
            Predicate<Audience> addressed,
            Position after,
            long notBefore) {
        this.addressed = addressed;
        this.cursor = cursor;
        this.wanted = wanted;
        this.after = after;
        this.notBefore = notBefore;
    }

    /** The entry that the last successful {@link #advance} found. */
    public LogEntry head() {
        return requireNonNull(head);
    }

    /** Moves to the next wanted entry, and returns false if the state has none. */
    public boolean advance(LogState state) {
        head = null;
        while (head == null) {
            if ((body.remaining() == 0 && !nextFrame()) || frame.transaction() > state.lastTransaction()) {
                return false;
            }
            int tag = body.readByte();
            if (tag == Entries.DEFINITION) {
                define(SchemaCodec.read(body));
            } else if (tag == Entries.SOURCE) {
                source = Entries.readSource(body);
            } else if (tag == Entries.AUDIENCE) {
                isAddressed = addressed.test(Entries.readAudience(body));
            } else {
                head = read(tag, state);
            }
        }
        return true;
    }

    private @Nullable LogEntry read(int tag, LogState state) {
        long index = nextIndex + body.readVarint();
        nextIndex = index + 1;
        Definition definition = definitions.get(body.readSize());
        if (isAddressed && definition.wanted() && frame.logTime() >= notBefore) {
            Position position = Position.of(state.id(), state.epochOf(frame.transaction()), frame.transaction(), index);
            if (position.compareTo(after) > 0) {
                return Entries.readBody(tag, position, committedAt, source, definition.empty(), body);
            }
        }
        Entries.skipBody(tag, body);
        return null;
    }

    private boolean nextFrame() {
        ByteReader next = cursor.next();
        if (next == null) {
            return false;
        }
        body = next;
        frame = EntryFrame.read(body);
        committedAt = Micros.toInstant(frame.commitTime());
        nextIndex = frame.firstIndex();
        isAddressed = true;
        source = SourceTransaction.NONE;
        if (frame.restart()) {
            definitions.clear();
        }
        return true;
    }

    private void define(TableSchema schema) {
        Definition definition = latest.get(schema.table());
        if (definition == null || !definition.empty().schema().equals(schema)) {
            definition = new Definition(Row.empty(schema), wanted.test(schema));
            latest.put(schema.table(), definition);
        }
        definitions.add(definition);
    }

    @Override
    public void close() {
        cursor.close();
    }
}
