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
 * Captures PostgreSQL through its own {@code pgoutput} plug-in. It creates a replication slot and a publication, both
 * named after the log, and never alters a table. The slot makes the server keep its WAL until it has been captured, so
 * {@link #drop} it when a log is given up.
 */
public final class PostgresSource implements ChangeSource {
    private final SourceSettings settings;
    private final Setbacks setbacks = new Setbacks();

    /** The last to be acquired for each stream, under which its sessions work. */
    private final Map<LogId, SourceLease> leases = new ConcurrentHashMap<>();

    private PostgresSource(SourceSettings settings) {
        this.settings = settings;
    }

    /** The URL is the JDBC driver's, and may carry its properties, such as {@code sslmode}. */
    public static Builder builder(String url) {
        return new Builder(url);
    }

    @Override
    public SourceSession open(SourceContext context) {
        SourceLease lease = leases.get(context.log());
        return PostgresSession.open(
                settings, setbacks, context, new Ownership(context.log(), () -> lease == null || lease.renew()));
    }

    @Override
    public List<TableName> eventTables() {
        return settings.messages().isEmpty() ? List.of() : List.of(Messages.TABLE);
    }

    @Override
    public UndoDialect undoDialect() {
        return new PostgresUndo();
    }

    /** The server sends a transaction only once it has committed. */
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
            if (database.queryOne(StandbyRole.TAKES_US, row -> row.getBoolean(1))) {
                advice.add(
                        "synchronous_standby_names has a * or Wakeline's own name. It never stands in for a standby, and so has to reconnect every few seconds. Name the standbys instead");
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

    /** Removes the slot, and the publication unless it is an administrator's. */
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

    /** Needs only the URL. */
    public static final class Builder {
        /** The driver logs a URL that it cannot parse, password and all, so it is only given one that it can. */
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

        /** The role that it connects as, which needs {@code REPLICATION}. */
        public Builder user(String name) {
            credentials.setProperty("user", name);
            return this;
        }

        /** Null means none, so that an unset environment variable can be passed as it is. */
        public Builder password(@Nullable String secret) {
            if (secret != null) {
                credentials.setProperty("password", secret);
            }
            return this;
        }

        /** Asks for the password at each connection, as a token that expires needs. Several threads may ask. */
        public Builder passwordFrom(Supplier<String> supplier) {
            passwords = supplier;
            return this;
        }

        /** Uses a publication that an administrator has made, and never changes it. */
        public Builder publication(String name) {
            publication = name;
            return this;
        }

        /** Creates the slot so that standbys keep a copy. Needs PostgreSQL 17 and {@code synchronized_standby_slots}. */
        public Builder failoverSlot() {
            failover = true;
            return this;
        }

        /** Captures {@code oid} and {@code lo} columns as numbers, though the large objects that they may name never arrive. */
        public Builder skipLargeObjects() {
            skipsLargeObjects = true;
            return this;
        }

        /**
         * Captures each transactional {@code pg_logical_emit_message} that has exactly one of these prefixes, in its place in
         * its transaction, as an insert into {@code wakeline.messages}.
         */
        public Builder messages(String... prefixes) {
            messages.addAll(List.of(prefixes));
            return this;
        }

        /** How long the server may stay silent before the connection counts as dead, one minute by default. */
        public Builder timeout(Duration silence) {
            timeout = silence;
            return this;
        }

        /** Reports every mistake in the settings at once, and connects to nothing. */
        public PostgresSource build() {
            List<String> problems = new ArrayList<>();
            Matcher parts = URL.matcher(url.strip());
            Properties properties = parts.matches() && !Secrets.isMisplacedIn(url)
                    ? org.postgresql.Driver.parseURL(url.strip(), credentials)
                    : null;
            if (properties == null) {
                problems.add(
                        "The source's URL must look like jdbc:postgresql://host:5432/database, with user and password apart");
            }
            if (timeout.compareTo(Duration.ofSeconds(1)) < 0 || timeout.compareTo(Duration.ofDays(1)) > 0) {
                problems.add("The source's timeout must lie between a second and a day");
            }
            if (messages.stream().anyMatch(prefix -> prefix.contains("*"))) {
                problems.add("The prefix of a message is matched exactly, and cannot be a pattern. List each");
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
