package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.postgres.internal.StreamSocketFactory;
import io.wakeline.cdc.spi.RetryableException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Opens connections that all print values in the same way, whatever the database's or the role's settings are. */
final class Connections {
    /** A setting that an older server lacks is skipped. */
    private static final String PIN_SETTINGS = """
            select pg_catalog.set_config(name, value, {local})
              from (values ('search_path', 'pg_catalog, pg_temp'), ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'),
                           ('TimeZone', 'UTC'), ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('lc_monetary', 'C'),
                           ('standard_conforming_strings', 'on'), ('quote_all_identifiers', 'off'), ('array_nulls', 'on'),
                           ('row_security', 'off'), ('client_min_messages', 'warning'), ('jit', 'off'),
                           ('synchronous_commit', 'local'), ('default_transaction_read_only', 'off'),
                           ('default_transaction_isolation', 'read committed'),
                           ('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
                           ('idle_in_transaction_session_timeout', '0'), ('lock_timeout', '5s'),
                           ('wal_sender_timeout', '{timeout}')) as pinned (name, value)
             where pg_catalog.current_setting(name, true) is not null""";

    private static final String GREETING =
            "select pg_catalog.pg_backend_pid(), pg_catalog.pg_is_in_recovery(), pg_catalog.scale(1::pg_catalog.money::numeric)";

    private record Greeting(int process, boolean standby, int moneyDigits) {}

    private final SourceSettings settings;
    private final Set<Database> open = ConcurrentHashMap.newKeySet();

    Connections(SourceSettings settings) {
        this.settings = settings;
    }

    Database connect() {
        return connect(new Properties());
    }

    /** Allows a longer silence, because a chunk of a large table can take a while to start. */
    Database connectForLoads() {
        Database database = connect();
        database.allowSilence(usualSilence());
        return database;
    }

    /** How long an ordinary connection may be silent before it counts as dead. */
    Duration usualSilence() {
        return settings.timeout().multipliedBy(10);
    }

    Database connectForReplication() {
        Properties properties = new Properties();
        properties.setProperty("replication", "database");
        properties.setProperty("preferQueryMode", "simple");
        if (!settings.properties().containsKey("socketFactory")) {
            properties.setProperty("socketFactory", StreamSocketFactory.class.getName());
        }
        return connect(properties);
    }

    /** Cancels and aborts every call in progress. Any thread may call it. */
    void abortAll() {
        open.forEach(Database::abort);
    }

    /** Aborts every connection without cancelling, for when the server has no work in progress. */
    void dropAll() {
        open.forEach(Database::drop);
    }

    /** Connects to a primary or a standby, and leaves the role's settings as they are. */
    Database connectToAny() {
        return logIn(new Properties());
    }

    private Database connect(Properties forced) {
        Database database = logIn(forced);
        try {
            pin(database, forced.containsKey("replication"));
            return database;
        } catch (RuntimeException failure) {
            database.close();
            throw failure;
        }
    }

    private Database logIn(Properties forced) {
        Properties properties = new Properties();
        String seconds = Long.toString(settings.timeout().toSeconds());
        properties.putAll(Map.of(
                "ApplicationName",
                "wakeline",
                "tcpKeepAlive",
                "true",
                "socketTimeout",
                seconds,
                "cancelSignalTimeout",
                "2"));
        settings.properties()
                .stringPropertyNames()
                .forEach(name -> properties.put(name, settings.properties().getProperty(name)));
        // The detail of a server's error can hold a row's values.
        properties.putAll(Map.of("assumeMinServerVersion", "10", "logServerErrorDetail", "false", "readOnly", "false"));
        if (properties.getProperty("PGHOST", "").contains(",")) {
            properties.put("targetServerType", "preferPrimary");
        }
        Optional.ofNullable(settings.passwords()).ifPresent(supplier -> properties.put("password", ask(supplier)));
        properties.putAll(forced);
        Database database;
        try {
            database = new Database(
                    requireNonNull(new org.postgresql.Driver().connect(settings.address(), properties)),
                    settings,
                    open::remove);
        } catch (SQLException failure) {
            throw ServerErrors.whileConnecting(failure, settings);
        }
        open.add(database);
        return database;
    }

    /**
     * Applies the fixed settings. A pooler reports its own process id, and may lend the session to other clients
     * between our transactions, so behind one the settings are applied per transaction. A real replication connection
     * is never shared.
     */
    private void pin(Database database, boolean replication) {
        Greeting server =
                database.queryOne(GREETING, row -> new Greeting(row.getInt(1), row.getBoolean(2), row.getInt(3)));
        if (server.standby()) {
            throw new RetryableException("PostgreSQL at " + settings + " is a standby. Connect to the primary.");
        }
        database.moneyDigits(server.moneyDigits());
        boolean pooled = server.process() != database.process();
        String pin = PIN_SETTINGS.replace(
                "{timeout}", Long.toString(settings.timeout().toMillis()));
        if (pooled && !replication) {
            database.beginEachTransactionWith(pin.replace("{local}", "true"));
        } else {
            if (pooled) {
                ServerHistory.of(database);
            }
            database.execute(pin.replace("{local}", "false"));
        }
    }

    /** Gets the password. A failure is retryable, because a token service may be briefly unreachable. */
    private static String ask(Supplier<String> passwords) {
        try {
            return requireNonNull(passwords.get(), "it returned null");
        } catch (RuntimeException failure) {
            throw new RetryableException("The supplier of the source's password failed: " + failure + ".", failure);
        }
    }
}
