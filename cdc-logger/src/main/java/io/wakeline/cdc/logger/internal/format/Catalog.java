package io.wakeline.cdc.logger.internal.format;

import com.google.common.collect.Maps;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.Epoch;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.LoggedGroup;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.spi.SourceName;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * What a commit knows besides where the log ends. {@link CatalogCodec} has its stored form.
 *
 * @param sourceParts the parts of the source's state that it replaces one by one
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed once it is here, and never compared.
public record Catalog(
        List<Epoch> epochs,
        List<LoggedGroup> groups,
        SharedMap<TableName, LoggedTable> tables,
        RegistrationBook registrations,
        byte[] sourceState,
        SharedMap<String, byte[]> sourceParts,
        List<String> sourceIdentity,
        SourceName sourceName) {
    private static final Catalog EMPTY = new Catalog(
            List.of(),
            List.of(),
            SharedMap.empty(),
            RegistrationBook.empty(),
            new byte[0],
            SharedMap.empty(),
            List.of(),
            SourceName.UNKNOWN);

    public static Catalog empty() {
        return EMPTY;
    }

    public Catalog withEpochs(List<Epoch> all) {
        return new Catalog(
                List.copyOf(all), groups, tables, registrations, sourceState, sourceParts, sourceIdentity, sourceName);
    }

    public Catalog withGroups(List<LoggedGroup> all) {
        return new Catalog(
                epochs, List.copyOf(all), tables, registrations, sourceState, sourceParts, sourceIdentity, sourceName);
    }

    /** Adds or replaces these tables. */
    public Catalog withTables(Collection<LoggedTable> changed) {
        return new Catalog(
                epochs,
                groups,
                tables.with(Maps.uniqueIndex(changed, LoggedTable::name)),
                registrations,
                sourceState,
                sourceParts,
                sourceIdentity,
                sourceName);
    }

    public Catalog withRegistrations(RegistrationBook book) {
        return new Catalog(epochs, groups, tables, book, sourceState, sourceParts, sourceIdentity, sourceName);
    }

    public Catalog withSourceState(byte[] state) {
        return new Catalog(epochs, groups, tables, registrations, state, sourceParts, sourceIdentity, sourceName);
    }

    /** Adds or replaces these parts. */
    public Catalog withSourceParts(Map<String, byte[]> changed) {
        return new Catalog(
                epochs,
                groups,
                tables,
                registrations,
                sourceState,
                sourceParts.with(changed),
                sourceIdentity,
                sourceName);
    }

    public Catalog withSource(List<String> identity, SourceName name) {
        return new Catalog(
                epochs, groups, tables, registrations, sourceState, sourceParts, List.copyOf(identity), name);
    }

    public LogState stateAt(LogId log, long commit, long lastTransaction, Instant newest) {
        return new LogState(
                log, commit, lastTransaction, newest, epochs, tables.values(), groups, sourceIdentity, sourceName);
    }
}
