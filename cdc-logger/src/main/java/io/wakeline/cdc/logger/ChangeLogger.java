package io.wakeline.cdc.logger;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.DirectoryLock;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.capture.Preflight;
import io.wakeline.cdc.logger.internal.load.LoadSettings;
import io.wakeline.cdc.logger.internal.registration.RegistrationEdits;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.store.StorageSettings;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.RowStoreProvider;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Captures a source's committed transactions into the log in a directory, on its own background threads. The source is
 * acknowledged only up to what is durable in the log. After a crash, the next start resumes exactly where the log ends.
 *
 * <p>This class is thread-safe. If a background thread fails, every method that waits throws the failure, and
 * {@link #status} reports it.
 */
public final class ChangeLogger implements AutoCloseable {
    private final Path directory;
    private final Standby standby;

    private ChangeLogger(Path directory, Standby standby) {
        this.directory = directory;
        this.standby = standby;
    }

    /** Returns a builder for a logger that writes to this directory. The directory is created if it is missing. */
    public static Builder builder(Path directory) {
        return new Builder(directory);
    }

    /**
     * Removes the objects that the source keeps for the log in a directory, such as PostgreSQL's replication slot and
     * publication. The log itself stays readable. The logger must not be running.
     *
     * @return false if the directory holds no log
     */
    public static boolean drop(Path directory, ChangeSource source) {
        Optional<LogState> state = ChangeLog.open(directory).state();
        if (state.isPresent()) {
            try (DirectoryLock lock = new LogDirectory(directory).lock()) {
                Predecessors.drop(state.get().id(), source);
            } catch (IOException failure) {
                throw WakelineException.cannot("lock " + directory, failure);
            }
        }
        return state.isPresent();
    }

    /** Returns a control for this logger, to change registrations, reload tables or switch segment files. */
    public LoggerControl control() {
        return LoggerControl.of(directory);
    }

    /** Returns the log that this logger writes, for reading. */
    public ChangeLog log() {
        return ChangeLog.open(directory);
    }

    /**
     * Waits until everything that the source had committed before this call is durable in the log, and no load is
     * outstanding.
     *
     * @throws WakelineException if the timeout expires, the logger has stopped, or a registered table is not being
     *     captured
     */
    public void awaitCaughtUp(Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        // While this logger is on standby, wait for the logger that holds the directory.
        while (standby.await(Deadline.now()).isEmpty()) {
            if (standby.status().state() == LoggerStatus.State.STANDBY && log().awaitCaughtUp(deadline.left())) {
                return;
            } else if (standby.await(deadline.orEarlier(Deadline.after(Duration.ofSeconds(1))))
                            .isEmpty()
                    && (deadline.passed() || standby.status().state() == LoggerStatus.State.STOPPED)) {
                throw new WakelineException(
                        "The logger has not caught up. It is still waiting to take over from standby");
            }
        }
        standby.capture().orElseThrow().progress().awaitCaughtUp(deadline.left());
    }

    /** Blocks until the logger is closed. If the logger fails, throws its failure. */
    public void await() {
        standby.await(Deadline.never()).ifPresent(capture -> capture.progress().awaitEnd());
    }

    /**
     * Returns how many changes with this operation the logger has written since it started, including those of a
     * transaction that is still open.
     */
    public long count(Operation operation) {
        return standby.capture()
                .map(capture -> capture.counts().total(operation))
                .orElse(0L);
    }

    /** Returns the logger's current state, with any problems or error. Safe to call from any thread. */
    public LoggerStatus status() {
        return standby.capture().map(capture -> capture.progress().status()).orElseGet(standby::status);
    }

    /**
     * Makes every completely received transaction durable, acknowledges it to the source, and stops the logger's
     * threads.
     */
    @Override
    public void close() {
        standby.close();
    }

    /** Configures and starts a logger. A source and at least one registration are required. */
    public static final class Builder {
        private final Path directory;
        private final List<CaptureRegistration> registrations = new ArrayList<>();
        private final List<TablePattern> excludes = new ArrayList<>();
        private @Nullable ChangeSource source;
        private GroupDefinitions groups = GroupDefinitions.none();
        private long segmentSize = StorageSettings.defaults().segmentSize();
        private Duration segmentAge = StorageSettings.defaults().segmentAge();
        private Retention retention = Retention.defaults();
        private InstantSource clock = InstantSource.system();
        private boolean initialLoad = true;
        private boolean waitsForLock;
        private LoadSettings loads = LoadSettings.DEFAULTS;
        private Supplier<Optional<RowStoreProvider>> rowStore = Suppliers.memoize(
                () -> ServiceLoader.load(RowStoreProvider.class).findFirst());

        private Builder(Path directory) {
            this.directory = directory;
        }

        /** Sets the database to capture. Required. */
        public Builder source(ChangeSource newSource) {
            source = newSource;
            return this;
        }

        /**
         * Registers tables for capture, with all their columns. Each argument is a name such as {@code public.orders}
         * or a pattern such as {@code public.*}.
         */
        public Builder register(String... tables) {
            Stream.of(tables).map(CaptureRegistration::of).forEach(registrations::add);
            return this;
        }

        /** Registers a table or a pattern for capture, with a column list, masks or other options. */
        public Builder register(CaptureRegistration registration) {
            registrations.add(registration);
            return this;
        }

        /** Excludes these tables or patterns from capture, even if a registration matches them. */
        public Builder exclude(String... tables) {
            Stream.of(tables).map(TablePattern::parse).forEach(excludes::add);
            return this;
        }

        /** Splits the log into groups of tables, each with its own files. By default all tables share one group. */
        public Builder groups(GroupDefinitions definitions) {
            groups = definitions;
            return this;
        }

        /**
         * Sets the size at which a group starts a new segment file, 64 MB by default. The switch happens after the
         * transaction that reaches this size, so a segment can be larger. If the log has a maximum size, the
         * switch happens at an eighth of that at the latest.
         */
        public Builder segmentSize(long bytes) {
            segmentSize = bytes;
            return this;
        }

        /**
         * Sets the age at which a segment is sealed and a new one is started, one hour by default. An empty segment is
         * not sealed.
         */
        public Builder segmentAge(Duration age) {
            segmentAge = age;
            return this;
        }

        /** Sets how long the log keeps changes. The default is {@link Retention#defaults}: seven days. */
        public Builder retention(Retention rules) {
            retention = rules;
            return this;
        }

        /**
         * Sets the size of the largest table that is reloaded automatically when it becomes stale, that is, when its
         * logged changes no longer add up to its rows. A larger table stays stale until you call
         * {@link LoggerControl#reload}. There is no limit by default.
         */
        public Builder reloadLimit(long bytes) {
            loads = loads.withReloadLimit(bytes);
            return this;
        }

        /**
         * Limits the rows per second that all loads (table snapshots) deliver together. There is no limit by default.
         */
        public Builder loadRate(long rowsPerSecond) {
            loads = loads.withRate(rowsPerSecond);
            return this;
        }

        /** Sets the maximum number of rows in one chunk of a load, 50,000 by default. A chunk also ends at 4 MB. */
        public Builder chunkRows(int rows) {
            loads = loads.withChunkRows(rows);
            return this;
        }

        /**
         * Sets the store for tables that are registered with {@linkplain CaptureRegistration#wholeRows whole rows}. By
         * default, the provider on the class path is used.
         */
        public Builder rowStore(RowStoreProvider provider) {
            rowStore = () -> Optional.of(provider);
            return this;
        }

        /** Sets the clock that measures the age of segments. Meant for tests; the default is the system clock. */
        public Builder clock(InstantSource source) {
            clock = source;
            return this;
        }

        /**
         * Skips the initial load (the snapshot): on the log's first start, the rows that already exist in the
         * registered tables are not delivered, and only changes committed from then on are captured. By default,
         * existing rows are delivered as {@code load} changes.
         *
         * <p>This applies only to the tables that are captured at that first start. Calling or omitting it on a later
         * start changes nothing, and these loads still happen: a table that is created or registered later is loaded,
         * and a table that becomes stale is reloaded with all its rows. The setting is also ignored if the log replaces
         * a lost log whose id is recorded as its predecessor.
         *
         * <p>To deliver a skipped table's rows later, call {@link LoggerControl#reload}. A table with
         * {@linkplain CaptureRegistration#wholeRows whole rows} is different: it is still read to fill the row store,
         * without consumers receiving those rows, and a reload for all consumers delivers only the rows that differ
         * from the store.
         */
        public Builder skipInitialLoad() {
            initialLoad = false;
            return this;
        }

        /**
         * Makes {@link #start} return instead of throwing if another logger holds the directory or the source is
         * unreachable. The logger then waits on standby in the background, and takes over as soon as it can.
         */
        public Builder waitForLock() {
            waitsForLock = true;
            return this;
        }

        /** Returns the source. It must have been set with {@link #source(ChangeSource)}. */
        public ChangeSource source() {
            return requireNonNull(source);
        }

        /**
         * Creates the log in the directory if there is none, and returns the log's id. Does not connect to the source.
         * The logger must not be running.
         */
        public LogId createLog() {
            ConfigurationException.throwIfAny(problems());
            LogDirectory files = new LogDirectory(directory);
            try (DirectoryLock lock = files.lock();
                    LogWriter writer = LogWriter.open(
                            files, StorageSettings.defaults(), Predecessors.newId(directory, source()))) {
                return writer.log();
            } catch (IOException failure) {
                throw WakelineException.cannot("lock " + directory, failure);
            }
        }

        /**
         * Returns the configuration errors that {@link #start} would report before it connects or writes anything. The
         * list is empty if there are none.
         */
        public List<String> problems() {
            List<String> problems =
                    new ArrayList<>(DurableFiles.problem(directory).stream().toList());
            if (source == null) {
                problems.add("There is no source. Call source(...)");
            }
            if (registrations.isEmpty()) {
                problems.add("No table is registered. Call register(...), as in register(\"public.*\")");
            }
            if (segmentSize <= 0 || segmentAge.isNegative() || segmentAge.isZero()) {
                problems.add("A segment's size and age must be above zero");
            }
            problems.addAll(loads.problems());
            if (source != null) {
                CaptureSettings settings = capture();
                registrations.forEach(registration ->
                        settings.missingStoreProblem(registration).ifPresent(problems::add));
            }
            problems.addAll(RegistrationEdits.conflicts(registrations));
            return problems;
        }

        /**
         * Connects to the source and checks it, without changing anything. Returns every problem that prevents a
         * registered table from being captured, each with its fix.
         *
         * @throws ConfigurationException if {@link #problems} is not empty
         */
        public List<String> check() {
            ConfigurationException.throwIfAny(problems());
            try {
                return Problem.report(preview().problems());
            } catch (WakelineException failure) {
                return List.of(String.valueOf(failure.getMessage()));
            }
        }

        /**
         * Inspects the source as {@link #start} would, without changing anything, and returns the tables and problems
         * found. If this builder has no registrations, the ones stored in the directory are used.
         */
        public Preview preview() {
            return Preflight.of(new LogDirectory(directory), capture());
        }

        private CaptureSettings capture() {
            return new CaptureSettings(
                    requireNonNull(source),
                    List.copyOf(registrations),
                    List.copyOf(excludes),
                    groups,
                    initialLoad,
                    loads,
                    rowStore);
        }

        /**
         * Opens or creates the log, checks the source, and returns once capture has begun. Loads may still be running;
         * use {@link ChangeLogger#awaitCaughtUp} to wait for them. With {@link #waitForLock}, the returned logger may
         * be on standby.
         *
         * @throws WakelineException with every problem found, if the first start cannot capture all registered tables
         */
        public ChangeLogger start() {
            ConfigurationException.throwIfAny(problems());
            Standby standby = new Standby(
                    new LogDirectory(directory),
                    new StorageSettings(segmentSize, segmentAge, retention, clock),
                    capture());
            if (waitsForLock) {
                standby.startWhenFree();
            } else {
                standby.startNow();
            }
            return new ChangeLogger(directory, standby);
        }
    }
}
