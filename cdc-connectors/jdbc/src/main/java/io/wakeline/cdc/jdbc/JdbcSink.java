package io.wakeline.cdc.jdbc;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.SinkContext;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps tables of another database equal to the source's. The checkpoint is stored there, in the same transaction as the
 * rows, so each change is applied exactly once and readers see only whole source transactions. Opening it fences any other
 * writer of the same instance. The driver is the application's to supply.
 */
public final class JdbcSink implements ChangeSink {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcSink.class);

    /** Each replay removes its own cause, so one that keeps coming back never will. */
    private static final int MAX_REPLAYS = 5;

    private final Target target;

    /** The reasons for the replays since the last commit. */
    private final Multiset<String> replays = HashMultiset.create();

    /** The source's schemas that it has warned of. */
    private final Set<String> unmapped = new HashSet<>();

    private volatile @Nullable Applier applier;

    /** The last transaction that was begun, and the last that may have a change which the target has refused. */
    private long reached;

    private long suspect;
    /** Where the next attempt has to commit, so that DDL can follow. */
    private @Nullable CommitFirst commitFirst;

    private CommitNeed need = CommitNeed.NONE;

    JdbcSink(Target target) {
        this.target = target;
    }

    /** Starts to set up a sink for the database at this JDBC URL. Its driver has to be on the class path. */
    public static Builder builder(String url) {
        return new Builder(url, null);
    }

    /** Session settings that the sink changes are put back before a connection is returned. */
    public static Builder builder(DataSource dataSource) {
        return new Builder("", dataSource);
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) {
        need = CommitNeed.NONE;
        Applier opened = new Applier(target, context, transaction -> transaction <= suspect);
        applier = opened;
        return Optional.of(opened.open());
    }

    @Override
    public void write(Change change) {
        apply(change);
    }

    @Override
    public void notice(TableNotice notice) {
        String schema = notice.table().schema();
        if (notice.kind() == TableNotice.Kind.LOADING
                && !target.schemas().isEmpty()
                && !target.schemas().containsKey(schema)
                && target.nameOf(notice.table()).equals(notice.table())
                && unmapped.add(schema)) {
            LOG.warn(
                    "Schema {} keeps its name in {}, since the sink's 'schemas' maps only {}",
                    schema,
                    target,
                    target.schemas().keySet());
        }
        apply(notice);
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        try {
            requireNonNull(applier).commit(checkpoint);
        } catch (BatchRefusedException unknownWhich) {
            throw counted(lookCloser());
        } catch (ReplayException replay) {
            throw counted(replay);
        }
        need = CommitNeed.NONE;
        replays.clear();
    }

    @Override
    public void reset(Checkpoint checkpoint) {
        requireNonNull(applier).giveUpLoads();
        commit(checkpoint);
    }

    @Override
    public void abort() {
        requireNonNull(applier).rollback();
    }

    @Override
    public void close() {
        try (Applier open = applier) {
            applier = null;
        }
    }

    @Override
    public void cancel() {
        Optional.ofNullable(applier).ifPresent(Applier::cancel);
    }

    @Override
    public List<String> check() {
        return TargetCheck.ofConnection(target);
    }

    @Override
    public List<String> check(SinkContext context, List<PlannedTable> tables) {
        // This is no problem, since a schema or table that a pattern takes may be created later.
        for (String mapping : target.unusedMappings(
                tables.stream().map(table -> table.schema().table()).toList())) {
            LOG.warn(
                    "Instance {} reads no table that its sink's mapping '{}' applies to. Check its spelling",
                    context.instance(),
                    mapping);
        }
        return TargetCheck.ofTables(target, context, tables);
    }

    @Override
    public boolean handlesCascades() {
        return true;
    }

    @Override
    public boolean keepsState() {
        return true;
    }

    @Override
    public CommitNeed commitNeed() {
        return need == CommitNeed.NONE && requireNonNull(applier).wantsCommit() ? CommitNeed.AFTER_TRANSACTION : need;
    }

    @Override
    public boolean replaces(TableNotice partition) {
        return requireNonNull(applier).replaces(partition);
    }

    @Override
    public boolean commitsBefore(TableNotice notice) {
        return requireNonNull(applier).commitsBefore(notice);
    }

    Target target() {
        return target;
    }

    private void apply(LogEntry entry) {
        reached = entry.transaction();
        try {
            requireNonNull(applier).apply(entry);
        } catch (BatchRefusedException unknownWhich) {
            throw counted(lookCloser());
        } catch (CommitFirst first) {
            commitFirst = first;
            throw counted(new ReplayException("The target cannot alter " + entry.table()
                    + " inside a transaction, so what came before is committed first."));
        } catch (ReplayException replay) {
            throw counted(replay);
        }
        if (commitFirst != null && commitFirst.isAfter(entry.position())) {
            need = commitFirst.need();
            commitFirst = null;
        }
    }

    private ReplayException lookCloser() {
        suspect = Math.max(suspect, reached);
        return new ReplayException("The target refused a batch of changes up to transaction " + suspect
                + ", so they are applied again in their order, to find out which.");
    }

    /** Every replay passes through here, a dialect's too, so that none repeats for ever. */
    private WakelineException counted(ReplayException replay) {
        if (replays.add(String.valueOf(replay.getMessage()), 1) < MAX_REPLAYS) {
            return replay;
        }
        replays.clear();
        return new WakelineException("The sink has started over " + MAX_REPLAYS + " times without a commit to " + target
                + ", for the same reason: " + replay.getMessage()
                + " If something else keeps altering the target, stop that. Then start the instance again");
    }

    /** By default, tables have the source's names. */
    public static final class Builder {
        private final String url;
        private final @Nullable DataSource dataSource;
        private final Properties credentials = new Properties();
        private final Map<String, String> schemas = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        private final Map<TablePattern, TableName> tables = new LinkedHashMap<>();
        private @Nullable Dialect dialect;
        private boolean replaceExisting;

        private Builder(String url, @Nullable DataSource dataSource) {
            this.url = url;
            this.dataSource = dataSource;
        }

        /** The role that it connects as. */
        public Builder user(String name) {
            credentials.setProperty("user", name);
            return this;
        }

        /** That role's password. It appears in no message. */
        public Builder password(String secret) {
            credentials.setProperty("password", secret);
            return this;
        }

        /** By default it is chosen by the database's product name. */
        public Builder dialect(Dialect own) {
            dialect = own;
            return this;
        }

        /** Puts the tables of one of the source's schemas into another schema of the target. */
        public Builder mapSchema(String source, String inTarget) {
            schemas.put(source, inTarget);
            return this;
        }

        /** Gives a table another name in the target. Both are written {@code schema.table}. */
        public Builder mapTable(String source, String inTarget) {
            tables.put(TablePattern.parse(source), TableName.parse(inTarget));
            return this;
        }

        /** Lets a load empty a table that has rows from elsewhere, or that another instance has written. */
        public Builder replaceExistingRows() {
            replaceExisting = true;
            return this;
        }

        /** Checks the URL's form, and connects to nothing. */
        public JdbcSink build() {
            if (dataSource == null && !url.matches("jdbc:\\w+:(?!//[^/?]*@).*")) {
                throw new ConfigurationException(
                        "The target's URL must look like jdbc:postgresql://host:5432/database, with user and password apart");
            }
            return new JdbcSink(new Target(
                    url, credentials, dataSource, dialect, schemas, tables, replaceExisting, new Watchdog()));
        }
    }
}
