package io.wakeline.cdc.extract.internal.copy;

import com.google.common.primitives.Longs;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.extract.internal.merge.MergedTable;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.StateEntries;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A sink's tables that are merged or keep old rows, and the source tables that make up each. These are stored in the
 * sink's checkpoint, and so are always consistent with its position.
 *
 * <pre>
 * "table " name       u8 format version, schema
 * "member " source    u8 format version, schema, u8 whether it is evicted
 * "rows"              u64 the token of the {@link PresentRows}
 * </pre>
 */
final class RecordedMembers {
    private static final FormatVersion VERSION = new FormatVersion(1);
    private static final String TABLE = "table ";
    private static final String MEMBER = "member ";
    private static final String ROWS = "rows";

    /** One source table. An evicted member is excluded from its table until its next load. */
    record Member(TableSchema schema, boolean evicted) {
        TableName source() {
            return schema.placement().source();
        }
    }

    private final Map<TableName, Member> members = new HashMap<>();
    private final Map<List<Object>, TableName> byPlace = new HashMap<>();
    private final Map<TableName, MergedTable> tables = new HashMap<>();
    private final Map<String, Optional<byte[]>> unsaved = new HashMap<>();
    private StateEntries saved;

    RecordedMembers(Checkpoint checkpoint) {
        saved = checkpoint.state(Checkpoint.Owner.MAPS);
        for (ByteReader in : entries(TABLE)) {
            TableSchema schema = SchemaCodec.read(in);
            tables.put(schema.table(), new MergedTable(schema));
        }
        for (ByteReader in : entries(MEMBER)) {
            Member member = new Member(SchemaCodec.read(in), in.readBoolean());
            members.put(member.source(), member);
            byPlace.put(placeOf(member.schema()), member.source());
            if (!member.evicted()) {
                tableOf(member.schema()).restore(member.schema());
            }
        }
    }

    /** The table and the tags that a member's rows go to. */
    static List<Object> placeOf(TableSchema member) {
        return List.of(member.table(), member.placement().tags());
    }

    @Nullable
    Member find(TableName source) {
        return members.get(source);
    }

    /** Returns the member that has the same target table and tags, if any. */
    @Nullable
    Member inPlaceOf(TableSchema member) {
        return Optional.ofNullable(byPlace.get(placeOf(member)))
                .map(members::get)
                .orElse(null);
    }

    MergedTable tableOf(TableSchema member) {
        return tables.computeIfAbsent(member.table(), name -> new MergedTable(null));
    }

    /** Returns whether its table's schema has changed. */
    boolean join(TableSchema member) {
        MergedTable table = tableOf(member);
        boolean changed = table.join(member);
        if (changed) {
            unsaved.put(TABLE + member.table(), encode(table.schema(), out -> {}));
        }
        byPlace.put(placeOf(member), member.placement().source());
        record(new Member(member, false));
        return changed;
    }

    void evict(TableSchema member) {
        tableOf(member).leave(member.placement().source());
        record(new Member(member, true));
    }

    /** Keeps the table's schema, since the table still exists. */
    void remove(Member member) {
        tableOf(member.schema()).leave(member.source());
        members.remove(member.source());
        byPlace.remove(placeOf(member.schema()));
        unsaved.put(MEMBER + member.source(), Optional.empty());
    }

    /** For a table that is about to be a plain copy. */
    void removeTable(TableName name) {
        if (tables.containsKey(name)) {
            List.copyOf(members.values()).stream()
                    .filter(member -> member.schema().table().equals(name))
                    .forEach(this::remove);
            tables.remove(name);
            unsaved.put(TABLE + name, Optional.empty());
        }
    }

    long token() {
        return saved.get(ROWS).map(Longs::fromByteArray).orElse(JournaledStore.EMPTY);
    }

    void token(long token) {
        if (token != token()) {
            unsaved.put(ROWS, Optional.of(Longs.toByteArray(token)));
        }
    }

    Checkpoint addTo(Checkpoint checkpoint) {
        saved = saved.with(unsaved);
        unsaved.clear();
        return checkpoint.withState(Checkpoint.Owner.MAPS, saved);
    }

    private void record(Member member) {
        if (!member.equals(members.put(member.source(), member))) {
            unsaved.put(MEMBER + member.source(), encode(member.schema(), out -> out.writeBoolean(member.evicted())));
        }
    }

    private List<ByteReader> entries(String prefix) {
        List<ByteReader> entries = saved.keys().stream()
                .filter(key -> key.startsWith(prefix))
                .map(key -> new ByteReader(saved.get(key).orElseThrow()))
                .toList();
        entries.forEach(in -> VERSION.read(in, "The checkpoint"));
        return entries;
    }

    private static Optional<byte[]> encode(TableSchema schema, Consumer<ByteWriter> rest) {
        ByteWriter out = new ByteWriter();
        VERSION.write(out);
        SchemaCodec.write(schema, out);
        rest.accept(out);
        return Optional.of(out.toByteArray());
    }
}
