package io.wakeline.cdc.extract;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.io.ByteReader;
import io.wakeline.cdc.spi.io.Checksummed;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an instance from getting half a table. It records, in the instance's folder, which tables the instance reads. One
 * that is new to it, and whose first rows lie behind it, is passed over until a load that lies ahead.
 */
final class InstanceTables {
    private static final Logger LOG = LoggerFactory.getLogger(InstanceTables.class);

    private static final String FILE = "tables";

    private final Path file;
    private final Selection selection;
    /** The first transaction to deliver; or, if negative, minus the transaction after which a load has to come. */
    private final Map<TableName, Long> since = new HashMap<>();

    private List<LoggedTable> seen = List.of();
    private long lastHeldBack;

    InstanceTables(Path folder, Selection selection) {
        this.file = folder.resolve(FILE);
        this.selection = selection;
    }

    /**
     * Returns the tables that have to be loaded afresh.
     *
     * @param reached the last transaction that lies behind the instance
     * @param asked the tables that the user wants loaded again for it
     */
    Set<TableName> open(List<LoggedTable> tables, long reached, Beginning beginning, List<TablePattern> asked)
            throws IOException {
        boolean recorded = beginning == Beginning.RESUMED && Files.exists(file);
        Map<TableName, Long> before = recorded ? read(file) : Map.of();
        Set<TableName> missing = new TreeSet<>();
        for (LoggedTable table : tables) {
            if (selection.reads(table.schema())) {
                boolean whole =
                        table.firstIn() > reached || table.loadedIn() == 0 || !(recorded || beginning == Beginning.NEW);
                long first = before.getOrDefault(
                        table.name(), whole ? 0 : table.loadedIn() > reached ? table.loadedIn() : -table.loadedIn());
                if (asked.stream().anyMatch(pattern -> pattern.matches(table.name()))) {
                    first = -Math.max(1, table.loadedIn());
                }
                since.put(table.name(), first);
                if (first < 0 && table.loadedIn() <= -first && !table.stale()) {
                    missing.add(table.name());
                }
            }
        }
        if (!missing.isEmpty()) {
            LOG.info("This instance lacks rows of {}, which are loaded afresh", missing);
        }
        save();
        follow(tables);
        return missing;
    }

    /** How an instance comes to be where it is. */
    enum Beginning {
        NEW,
        /** It was told to start at a point, and does without what lies before. */
        AT_A_POINT,
        RESUMED
    }

    /** Takes note of tables that have come or been loaded, before any of their entries is delivered. */
    @SuppressWarnings("ReferenceEquality") // Only a shortcut.
    void follow(List<LoggedTable> tables) throws IOException {
        if (tables == seen) {
            return;
        }
        seen = tables;
        Map<TableName, Long> before = Map.copyOf(since);
        tables.stream()
                .filter(table -> selection.reads(table.schema()))
                .forEach(table -> since.merge(
                        table.name(),
                        0L,
                        (first, unused) -> first < 0 && table.loadedIn() > -first ? table.loadedIn() : first));
        lastHeldBack = since.values().stream()
                .mapToLong(first -> first < 0 ? Long.MAX_VALUE : first)
                .reduce(0, Math::max);
        if (!since.equals(before)) {
            save();
        }
    }

    boolean delivers(LogEntry entry) {
        if (entry.transaction() >= lastHeldBack) {
            return true;
        }
        long first = since.getOrDefault(entry.table(), 0L);
        if (first < 0
                && entry.transaction() > -first
                && entry instanceof TableNotice notice
                && notice.kind() == TableNotice.Kind.LOADING) {
            // In direct mode the load comes before the catalog that tells of it.
            since.put(entry.table(), entry.transaction());
            return true;
        }
        return first >= 0 && entry.transaction() >= first;
    }

    /** Says which tables are passed over until a load that has been asked for. */
    List<String> problems() {
        return seen.stream()
                .filter(table -> since.getOrDefault(table.name(), 0L) < 0 && (!table.stale() || table.awaitsLoad()))
                .map(table -> "This instance lacks the first rows of " + table.name()
                        + ", and the logger has yet to load it afresh")
                .toList();
    }

    /** After a reset, the instance has what it was told to have. */
    void forget() throws IOException {
        Files.deleteIfExists(file);
    }

    /** The tables that an instance read when it last ran; empty if that is not recorded. */
    static Optional<Set<TableName>> recorded(Path folder) {
        Path file = folder.resolve(FILE);
        try {
            return Files.exists(file) ? Optional.of(read(file).keySet()) : Optional.empty();
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + file, failure);
        }
    }

    private static Map<TableName, Long> read(Path file) throws IOException {
        ByteReader in = Checksummed.unwrap(Files.readAllBytes(file))
                .orElseThrow(() -> new LogDamageException(file, 0, "its checksum is wrong"));
        return in.readAll(() -> Map.entry(SchemaCodec.readName(in), in.readSigned())).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private void save() throws IOException {
        DurableFiles.replace(
                file,
                Checksummed.wrap(out -> out.writeAll(since.entrySet(), entry -> {
                    SchemaCodec.write(entry.getKey(), out);
                    out.writeSigned(entry.getValue());
                })));
    }
}
