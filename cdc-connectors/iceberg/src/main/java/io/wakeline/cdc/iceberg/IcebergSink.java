package io.wakeline.cdc.iceberg;

import static io.wakeline.cdc.iceberg.internal.catalog.CatalogErrors.translating;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import com.google.common.io.Closer;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogErrors;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogSettings;
import io.wakeline.cdc.iceberg.internal.catalog.Retention;
import io.wakeline.cdc.iceberg.internal.lake.Lake;
import io.wakeline.cdc.iceberg.internal.lake.LakeReader;
import io.wakeline.cdc.iceberg.internal.lake.LakeSettings;
import io.wakeline.cdc.iceberg.internal.lake.TableEditor;
import io.wakeline.cdc.iceberg.internal.schema.Partitioning;
import io.wakeline.cdc.iceberg.internal.schema.RowMapping;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Apache Iceberg tables equal to the source's, exactly once. A source's schema is the namespace. It writes position deletes or
 * deletion vectors and never equality deletes, compacts its tables, and expires their snapshots.
 *
 * <p>Each snapshot shows only whole transactions. All tables are cut at the same transaction, and get their snapshots one after another.
 */
public final class IcebergSink
        implements TableSink.Matching,
                TableSink.Altering,
                TableSink.Bounded,
                TableSink.Staging,
                TableSink.Scannable,
                CommitTiming {
    /** Each commit writes several files for each table that it changes. */
    private static final Duration FLUSH_LATENCY = Duration.ofSeconds(30);

    private interface Edit {
        void applyTo(TableEditor table) throws IOException;
    }

    private final LakeSettings settings;
    private final AtomicBoolean cancelled = new AtomicBoolean();
    private Closer resources = Closer.create();
    private @Nullable Lake lake;

    private IcebergSink(LakeSettings settings) {
        this.settings = settings;
    }

    /**
     * Starts with Iceberg's own properties of a catalog, such as {@code type}, {@code uri} and {@code warehouse}. The property {@code name}
     * is the catalog's name, which is {@code wakeline} by default. Readers of a JDBC catalog have to use the same one.
     */
    public static Builder builder(Map<String, String> catalog) {
        return new Builder(new CatalogSettings(catalog, Path::toAbsolutePath));
    }

    @Override
    public Checkpoint open(SinkContext context) {
        cancelled.set(false);
        resources = Closer.create();
        return translating(() -> {
            Catalog catalog = settings.catalog().create();
            if (catalog instanceof Closeable connection) {
                resources.register(connection);
            }
            lake = resources.register(new Lake(settings, context, catalog, cancelled));
            return lake().recover();
        });
    }

    @Override
    public void prepare(TableCopy table) {
        edit(table, editor -> editor.prepare(table));
    }

    @Override
    public void apply(TableBatch batch) {
        edit(batch.table(), editor -> editor.apply(batch));
    }

    @Override
    public void clear(TableCopy table) {
        edit(table, editor -> editor.clear(table));
    }

    @Override
    public void startLoad(TableCopy table) {
        edit(table, editor -> editor.startLoad(table));
    }

    @Override
    public void alter(TableCopy table, SchemaChange change) {
        edit(table, editor -> editor.alter(table, change));
    }

    @Override
    public boolean canSelect(TableCopy table, Bounds partition) {
        return translating(() -> lake().edit(table.name()).exists());
    }

    @Override
    public void delete(TableCopy table, RowSelection rows) {
        edit(table, editor -> editor.delete(table, rows));
    }

    @Override
    public void update(TableCopy table, RowSelection rows, Row cells) {
        edit(table, editor -> editor.update(table, rows, cells));
    }

    @Override
    public boolean createHidden(TableCopy hidden, Bounds rows, TableNotice.Span span) {
        edit(hidden, editor -> editor.createHidden(hidden, rows));
        return true;
    }

    @Override
    public void show(TableCopy hidden, Bounds rows) {
        edit(hidden, editor -> editor.show(hidden, rows));
    }

    @Override
    public void discardHidden(TableName table) {
        CatalogErrors.run(() -> lake().edit(table).discardHidden());
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        CatalogErrors.run(() -> lake().commit(checkpoint));
    }

    @Override
    public void close() {
        lake = null;
        CatalogErrors.run(() -> resources.close());
    }

    @Override
    public void cancel() {
        cancelled.set(true);
    }

    @Override
    public Duration flushLatency() {
        return FLUSH_LATENCY;
    }

    @Override
    public boolean wantsIdleCommit() {
        return lake().needsAttention();
    }

    /** A table with no key would have to be written again if its columns changed between a delete and that delete's commit. */
    @Override
    public boolean commitsBefore(TableNotice notice) {
        return notice.kind() == TableNotice.Kind.SCHEMA && notice.schema().keyless();
    }

    @Override
    public List<String> check() {
        try {
            return translating(settings.catalog()::check);
        } catch (WakelineException failure) {
            return List.of(String.valueOf(failure.getMessage()));
        }
    }

    @Override
    public List<String> check(SinkContext context, List<PlannedTable> tables) {
        return translating(() -> {
            try (LakeReader reader = new LakeReader(settings, context)) {
                return reader.check(tables);
            }
        });
    }

    @Override
    public CopyReader reader(SinkContext context) {
        return translating(() -> new LakeReader(settings, context));
    }

    private void edit(TableCopy table, Edit edit) {
        CatalogErrors.run(() -> {
            try {
                edit.applyTo(lake().edit(table.name()));
            } catch (RowMapping.Misfit misfit) {
                throw misfit.at(table.cause());
            }
        });
    }

    private Lake lake() {
        return requireNonNull(lake, "The sink is not open");
    }

    /** Connects to nothing. {@link #build} reports every mistake at once. */
    public static final class Builder {
        private final CatalogSettings catalog;
        private final List<String> mistakes = new ArrayList<>();
        private final Map<String, String> tableProperties = new HashMap<>(Map.of(TableProperties.FORMAT_VERSION, "3"));
        private final Map<TablePattern, Partitioning> partitions = new LinkedHashMap<>();
        private int keepSnapshots = 100;
        private Duration keepSnapshotsFor = Duration.ofDays(1);
        private Duration eraseWithin = Duration.ofDays(7);

        private Builder(CatalogSettings catalog) {
            this.catalog = catalog;
        }

        /** The format of the tables that the sink creates: 3 by default, with deletion vectors, or 2, with position delete files. */
        public Builder formatVersion(int version) {
            return tableProperty(TableProperties.FORMAT_VERSION, String.valueOf(version));
        }

        /** Sets an Iceberg table property on the tables that the sink creates. */
        public Builder tableProperty(String key, String value) {
            tableProperties.put(key, value);
            return this;
        }

        /**
         * Partitions the tables that match a pattern. If several patterns match, the first applies.
         *
         * @param spec columns and transforms, as in {@code day(made), bucket(16, id), region}
         */
        public Builder partition(String tables, String spec) {
            try {
                partitions.put(TablePattern.parse(tables), Partitioning.parse(spec));
            } catch (ConfigurationException mistake) {
                mistakes.addAll(mistake.problems());
            }
            return this;
        }

        /** Expires a table's snapshot once this many newer ones exist. The default is 100. */
        public Builder keepSnapshots(int count) {
            keepSnapshots = count;
            return this;
        }

        /** Also expires a snapshot this long after a newer one replaced it. The default is a day. */
        public Builder keepSnapshotsFor(Duration age) {
            keepSnapshotsFor = age;
            return this;
        }

        /** Rewrites a data file once it has held a deleted row for this long. The default is seven days. */
        public Builder eraseWithin(Duration time) {
            eraseWithin = time;
            return this;
        }

        /** Throws a {@link ConfigurationException} with every mistake. */
        public IcebergSink build() {
            List<String> all = new ArrayList<>(catalog.mistakes());
            all.addAll(mistakes);
            if (!Set.of("2", "3").contains(tableProperties.get(TableProperties.FORMAT_VERSION))) {
                all.add("The Iceberg sink's formatVersion has to be 2 or 3");
            }
            if (keepSnapshots < 1 || keepSnapshotsFor.isNegative() || eraseWithin.isNegative()) {
                all.add(
                        "The Iceberg sink's keepSnapshots has to be 1 or more, and its keepSnapshotsFor and eraseWithin must not be negative");
            }
            ConfigurationException.throwIfAny(all);
            return new IcebergSink(new LakeSettings(
                    catalog,
                    Map.copyOf(tableProperties),
                    ImmutableMap.copyOf(partitions),
                    new Retention(keepSnapshots, Comparators.min(keepSnapshotsFor, Deadline.FOREVER)),
                    Comparators.min(eraseWithin, Deadline.FOREVER)));
        }
    }
}
