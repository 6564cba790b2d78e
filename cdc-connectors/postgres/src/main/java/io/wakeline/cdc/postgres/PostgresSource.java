package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Inventory;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.SourceReader;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.SourceStream;
import io.wakeline.cdc.spi.UndoDialect;
import io.wakeline.cdc.support.Secrets;
import java.net.URL;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Captures changes from PostgreSQL through the built-in {@code pgoutput} plug-in. It creates a replication slot and a
 * publication, both named after the log, and never alters a table.
 *
 * <p>The slot makes the server keep its WAL until Wakeline has captured it, even while Wakeline is stopped. Call
 * {@link #drop} when you no longer need a log, or the server's disk may fill up.
 */
public final class PostgresSource implements ChangeSource {
    private final SourceSettings settings;
    private final PublishFailures publishFailures = new PublishFailures();

    /** The lease last acquired for each log. That log's sessions check it before they change anything at the server. */
    private final Map<LogId, SourceLease> leases = new ConcurrentHashMap<>();

    private PostgresSource(SourceSettings settings) {
        this.settings = settings;
    }

    /**
     * Starts a builder for a JDBC URL such as {@code jdbc:postgresql://host:5432/database}. The URL may carry the
     * driver's properties, such as {@code sslmode}.
     */
    public static Builder builder(String url) {
        return new Builder(url);
    }

    @Override
    public SourceSession open(SourceContext context) {
        SourceLease lease = leases.get(context.log());
        return PostgresSession.open(
                settings, publishFailures, context, new Ownership(context.log(), () -> lease == null || lease.renew()));
    }

    @Override
    public List<TableName> eventTables() {
        return settings.messages().isEmpty() ? List.of() : List.of(Messages.TABLE);
    }

    @Override
    public UndoDialect undoDialect() {
        return new PostgresUndo();
    }

    /** Returns false: this source logs a transaction only after it has committed. */
    @Override
    public boolean mayRollBack() {
        return false;
    }

    @Override
    public void scan(TableSchema table, Consumer<Row> rows) {
        try (SourceReader reader = reader()) {
            reader.scan(table, rows);
        }
    }

    @Override
    public SourceReader reader() {
        return new PostgresReader(settings);
    }

    @Override
    public Inventory inventory() {
        try (Database database = new Connections(settings).connect()) {
            database.allowSilence(settings.timeout().multipliedBy(10));
            return database.inventory();
        }
    }

    @Override
    public List<String> advise(Optional<LogId> log) {
        try (Database database = new Connections(settings).connect()) {
            log.ifPresent(id -> new Slot(database, id, settings).requireReaches(Long.MAX_VALUE));
            List<String> advice = new ArrayList<>();
            if (database.queryOne(StandbyRole.NAMED_AS_STANDBY, row -> row.getBoolean(1))) {
                advice.add(
                        "synchronous_standby_names has a * or Wakeline's own name. To avoid acting as a synchronous standby, Wakeline has to reconnect every few seconds. Name the standbys instead");
            }
            advice.addAll(
                    database.query(
                            "select from pg_settings where name = 'max_slot_wal_keep_size' and setting = '-1'",
                            row ->
                                    "max_slot_wal_keep_size is unlimited, so a logger that stays down can fill the server's disk. Run, with a size "
                                            + "that the disk can spare: ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf()"));
            advice.addAll(
                    database.query(
                            "select current_setting(name) from pg_settings where name = 'idle_replication_slot_timeout' and setting <> '0'",
                            row -> "idle_replication_slot_timeout is " + row.getString(1)
                                    + ". If the logger is down for longer, the server invalidates its slot and every table has to be loaded again"));
            if (settings.failover()) {
                advice.addAll(new FailoverCheck(database, settings).advice(log));
            }
            return advice;
        }
    }

    @Override
    public SourceLease lease(LogId log) {
        return new PostgresLease(settings, log, acquired -> leases.put(log, acquired));
    }

    @Override
    public ChangeSource temporary(LogId group, int selection) {
        return new PostgresSource(settings.temporary(new TemporaryGroup(group, selection)));
    }

    @Override
    public List<SourceStream> streams() {
        try (Database database = new Connections(settings).connect()) {
            return Slot.all(database);
        }
    }

    /**
     * Drops the log's replication slot and the publications that Wakeline created. A publication named with
     * {@link Builder#publication} is kept.
     */
    @Override
    public void drop(LogId log) {
        try (Database database = new Connections(settings).connect()) {
            new Slot(database, log, settings).drop();
            Publication.dropOwn(database, new Ownership(log, () -> true), settings);
        }
    }

    @Override
    public String toString() {
        return settings.toString();
    }

    /** Builds a {@link PostgresSource}. Only the URL is required. */
    public static final class Builder {
        /**
         * The driver logs a URL that it cannot parse, including the password, so URLs are checked against this first.
         */
        private static final Pattern URL = Pattern.compile(
                "(jdbc:postgresql:(?://(?:(?:\\[[^\\]@/]+]|[^:@/?,]*)(?::\\d{1,5})?,?)+/)?[^/?]*)(?:\\?((?:[^%]|%\\p{XDigit}{2})*+))?");

        private final String url;
        private final Properties credentials = new Properties();
        private @Nullable Supplier<String> passwords;
        private @Nullable String publication;
        private boolean failover;
        private boolean skipsLargeObjects;
        private final Set<String> messages = new HashSet<>();
        private Duration timeout = Duration.ofMinutes(1);

        private Builder(String url) {
            this.url = url;
        }

        /** Sets the role to connect as. The role needs the {@code REPLICATION} attribute. */
        public Builder user(String name) {
            credentials.setProperty("user", name);
            return this;
        }

        /** Sets the password. Null is ignored, so you can pass an environment variable that may be unset. */
        public Builder password(@Nullable String secret) {
            if (secret != null) {
                credentials.setProperty("password", secret);
            }
            return this;
        }

        /**
         * Calls the supplier for the password of each new connection, which suits tokens that expire. Overrides
         * {@link #password}. The supplier may be called from several threads.
         */
        public Builder passwordFrom(Supplier<String> supplier) {
            passwords = supplier;
            return this;
        }

        /** Uses an existing publication, which Wakeline never changes. By default, Wakeline creates its own. */
        public Builder publication(String name) {
            publication = name;
            return this;
        }

        /**
         * Creates the slot as a failover slot, so that standbys keep a copy. Off by default. Needs PostgreSQL 17 or
         * later, and {@code synchronized_standby_slots}.
         */
        public Builder failoverSlot() {
            failover = true;
            return this;
        }

        /**
         * Accepts that {@code oid} and {@code lo} columns are captured only as numbers. The server never sends the
         * large objects that they may refer to.
         */
        public Builder skipLargeObjects() {
            skipsLargeObjects = true;
            return this;
        }

        /**
         * Captures each transactional {@code pg_logical_emit_message} whose prefix equals one of these, as an insert
         * into {@code wakeline.messages}. A message keeps its place among its transaction's changes. By default, no
         * messages are captured.
         */
        public Builder messages(String... prefixes) {
            messages.addAll(List.of(prefixes));
            return this;
        }

        /**
         * Sets how long the server may stay silent before the connection counts as dead. The default is one minute, and
         * the allowed range is one second to one day.
         */
        public Builder timeout(Duration silence) {
            timeout = silence;
            return this;
        }

        /** Builds the source, without connecting. @throws ConfigurationException listing every invalid setting */
        public PostgresSource build() {
            List<String> problems = new ArrayList<>();
            Matcher parts = URL.matcher(url.strip());
            Properties properties = parts.matches() && !Secrets.isMisplacedIn(url)
                    ? org.postgresql.Driver.parseURL(url.strip(), credentials)
                    : null;
            if (properties == null) {
                problems.add(
                        "The source's URL must look like jdbc:postgresql://host:5432/database. Set the user and password separately");
            }
            if (timeout.compareTo(Duration.ofSeconds(1)) < 0 || timeout.compareTo(Duration.ofDays(1)) > 0) {
                problems.add("The source's timeout must lie between a second and a day");
            }
            if (messages.stream().anyMatch(prefix -> prefix.contains("*"))) {
                problems.add("The prefix of a message is matched exactly, and cannot be a pattern. List each prefix");
            }
            ConfigurationException.throwIfAny(problems);
            requireNonNull(properties).putAll(credentials);
            return new PostgresSource(new SourceSettings(
                    parts.group(1),
                    properties,
                    passwords,
                    publication,
                    failover,
                    skipsLargeObjects,
                    Set.copyOf(messages),
                    timeout,
                    null));
        }
    }
}
