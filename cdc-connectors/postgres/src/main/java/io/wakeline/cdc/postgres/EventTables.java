package io.wakeline.cdc.postgres;

import com.google.common.collect.Sets;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.SourceContext;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps inserts into event tables in the stream, whatever migrations do to those tables. Event tables are never loaded,
 * so a missed insert would be lost.
 *
 * <p>A table with no replica identity has to leave the main publication, or its updates and deletes would fail. So each
 * event table is also in a second publication, which has only inserts and needs no identity.
 *
 * <pre>
 * state: u8 version, varint oid of that publication or 0, list of text rule,
 *        varint next transaction id when the rules last came to take more tables
 * </pre>
 */
final class EventTables {
    private static final Logger LOG = LoggerFactory.getLogger(EventTables.class);
    private static final String PART = "events";
    private static final int VERSION = 1;

    /** A stream fails on a transaction from before one of its publications was created. */
    private static final String OLDER_THAN_SLOT = """
            select p.oid from pg_publication p, pg_replication_slots s
             where pubname = ? and slot_name = ? and age(p.xmin) > age(s.catalog_xmin)""";

    /** A system column's catalog row is never updated, so it shows which transaction created the table. */
    private static final String CREATED_SINCE = """
            select from pg_attribute where attrelid = ? and attnum = -1
               and age(xmin) between 0 and (
                select case when pg_snapshot_xmax(pg_current_snapshot())::text::bigint - since > 2e9 then 2e9
                            else age((since % 4294967296)::text::xid) end from cast(? as bigint) since)""";

    /** {@code publication} is 0 while the stream does not read the second publication. */
    private record State(long publication, Set<String> rules, long since) {
        static final State NONE = new State(0, Set.of(), 0);
    }

    private final Database database;
    private final SourceContext context;
    private final Publication main;
    private final Publication inserts;
    private State saved;
    private State state;

    EventTables(Database database, SourceContext context, Publication main, Ownership ownership) {
        this.database = database;
        this.context = context;
        this.main = main;
        this.inserts = Publication.ofInserts(database, ownership);
        this.saved = Optional.ofNullable(context.stateParts().get(PART))
                .map(ByteReader::new)
                .filter(in -> in.readByte() == VERSION)
                .map(in -> new State(in.readVarint(), Set.copyOf(in.readAll(in::readText)), in.readVarint()))
                .orElse(State.NONE);
        this.state = context.resumeAfter().isPresent() ? saved : State.NONE;
    }

    boolean has(TableName table) {
        return context.registration(table)
                .filter(CaptureRegistration::onlyEvents)
                .isPresent();
    }

    /** Whether the stream reads the second publication. */
    boolean isStreamed() {
        return state.publication() != 0;
    }

    /** The names of the publications that the stream has to read. */
    List<String> publications() {
        return isStreamed() ? List.of(main.name(), inserts.name()) : List.of(main.name());
    }

    /** Creates the second publication if it is needed. Call it before the slot is created. */
    void create(Set<TableName> followed, PublishFailures publishFailures) {
        state = State.NONE;
        inserts.drop();
        if (isWanted()) {
            inserts.create(Sets.filter(followed, this::has), main.planned(), publishFailures);
            state = new State(inserts.find().orElseThrow().oid(), Set.of(), 0);
        }
        noteRules();
    }

    /** Call it once the slot exists. Returns whether the stream has to restart, to read the second publication too. */
    boolean review(PublishFailures publishFailures) {
        noteRules();
        if (isStreamed() || !isWanted()) {
            return false;
        }
        if (inserts.find().isEmpty()) {
            inserts.create(Set.of(), main.find().orElseGet(main::planned), publishFailures);
        }
        database.query(OLDER_THAN_SLOT, row -> row.getLong(1), inserts.name(), Slot.nameOf(context.log()))
                .forEach(oid -> state = new State(oid, state.rules(), state.since()));
        return isStreamed();
    }

    void requireIntact() {
        if (isStreamed() && inserts.find().map(Publication.Facts::oid).orElse(0L) != state.publication()) {
            throw Gaps.of("Publication " + inserts.name() + " was dropped");
        }
    }

    /** Limits the second publication to the followed event tables. Returns whether its tables differed from those. */
    boolean keepOnly(Set<TableName> followed, Publication.OnAdding onAdding, PublishFailures publishFailures) {
        return isStreamed() && inserts.keepOnly(Sets.filter(followed, this::has), onAdding, publishFailures);
    }

    /**
     * Whether the rows that a table has before it is published should be delivered as events. They should if the table
     * was created when the rules already matched it, unless they may be copies of another captured table's rows.
     */
    boolean hasEarlyEvents(TableShape table, KnownTables known) {
        if (!has(table.name()) || !table.membership().isEmpty()) {
            return false;
        }
        SourceState.KnownTable before = known.find(table.name());
        boolean isNew = (before == null
                        || (before.idOffset() == 0
                                && before.shape().oid() == table.oid()
                                && before.shape().membership().isEmpty()))
                && table.relations()
                        .allMatch(oid -> known.formerName(oid, table.name()).isEmpty())
                && !database.query(CREATED_SINCE, row -> true, table.oid(), state.since())
                        .isEmpty();
        if (!isNew && before == null) {
            LOG.warn(
                    "Events of {} are captured from now on. The rows that it has already are not delivered",
                    table.name());
        }
        return isNew;
    }

    /** Writes the state if it has changed. */
    void save(ChangeWriter writer) {
        if (!state.equals(saved)) {
            ByteWriter out = new ByteWriter();
            out.write(VERSION);
            out.writeVarint(state.publication());
            out.writeAll(state.rules(), out::writeText);
            out.writeVarint(state.since());
            writer.state(PART, out.toByteArray());
            saved = state;
        }
    }

    private boolean isWanted() {
        return main.isOwn() && !context.eventRules().isEmpty();
    }

    private void noteRules() {
        Set<String> rules = context.eventRules();
        boolean takesMore = Sets.difference(rules, state.rules()).stream().anyMatch(rule -> rule.startsWith("+"))
                || Sets.difference(state.rules(), rules).stream().anyMatch(rule -> rule.startsWith("-"));
        state = new State(
                state.publication(),
                rules,
                takesMore
                        ? Long.parseLong(database.plainText("select pg_snapshot_xmax(pg_current_snapshot())"))
                        : state.since());
    }
}
