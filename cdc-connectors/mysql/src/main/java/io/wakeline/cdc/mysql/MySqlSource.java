package io.wakeline.cdc.mysql;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Inventory;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.UndoDialect;
import io.wakeline.cdc.support.catalog.MariaDbInventory;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Captures changes from the binary log of MariaDB or MySQL. It creates nothing at the source, and writes nothing there.
 *
 * <p>The server deletes its binary log after its configured retention time, whether or not Wakeline has read it. A
 * logger that is down for longer than that fails with a {@link io.wakeline.cdc.GapException}.
 */
public final class MySqlSource implements ChangeSource {
    private final SourceSettings settings;

    private MySqlSource(SourceSettings settings) {
        this.settings = settings;
    }

    /**
     * Starts a builder for a JDBC URL such as {@code jdbc:mariadb://host:3306/database} or
     * {@code jdbc:mysql://host:3306/database}. The URL may carry either driver's TLS settings. If it lists several
     * hosts, Wakeline reads the first that is reachable and not read-only.
     */
    public static Builder builder(String url) {
        return new Builder(url);
    }

    @Override
    public SourceSession open(SourceContext context) {
        return MySqlSession.open(settings, context);
    }

    @Override
    public UndoDialect undoDialect() {
        return new MySqlUndo();
    }

    @Override
    public SourceLease lease(LogId log) {
        return new MySqlLease(settings, log);
    }

    @Override
    public ChangeSource temporary(LogId group, int selection) {
        // A temporary stream turns each cascade into a truncate, so every consumer can follow it.
        return new MySqlSource(new SourceSettings(
                settings.address(), settings.tls(), settings.user(), settings.password(), settings.timeout(), true));
    }

    @Override
    public List<String> advise(Optional<LogId> log) {
        try (Server server = Server.connect(settings)) {
            return server.retentionAdvice().stream().toList();
        }
    }

    @Override
    public void scan(TableSchema table, Consumer<Row> rows) {
        try (Server server = Server.connect(settings);
                Charsets charsets = new Charsets(server::newLink)) {
            CatalogReader catalog = new CatalogReader(server.link());
            TableSpec found = catalog.describe(catalog.list(List.of(table.table())), false)
                    .getOrDefault(table.table(), TableSpec.none(table.table()));
            List<ColumnSpec> columns = table.columns().stream()
                    .map(column -> found.find(column.name())
                            .orElseThrow(() -> new WakelineException(
                                    "The source's table " + table.table() + " has no column " + column.name())))
                    .toList();
            new RowQuery(table, columns, charsets, KeyLiterals.Recorder.NONE).run(server.link(), "", row -> {
                rows.accept(row);
                return true;
            });
        }
    }

    @Override
    public Inventory inventory() {
        try (Server server = Server.connect(settings)) {
            Inventory found = MariaDbInventory.read(server.link()::rows);
            // The server does not say which tables a transaction has written to, so it may be any.
            boolean writing = !server.link()
                    .rows("select 1 from information_schema.innodb_trx where trx_rows_modified > 0")
                    .isEmpty();
            return new Inventory(
                    found.family(),
                    found.ofServer(),
                    found.sequences(),
                    Stream.concat(found.items().stream(), unseen(server)).toList(),
                    found.keys(),
                    writing ? Set.copyOf(new CatalogReader(server.link()).names()) : Set.of(),
                    false);
        }
    }

    /** The catalog silently omits the triggers and routines on which the user has no privilege. */
    private static Stream<Inventory.Item> unseen(Server server) {
        List<String> grants = server.link().rows("show grants").stream()
                .map(row -> row.get(0).replace("\\", ""))
                .toList();
        return new CatalogReader(server.link())
                .names().stream()
                        .map(TableName::schema)
                        .distinct()
                        .filter(schema -> !Stream.of("TRIGGER", "EXECUTE")
                                .allMatch(privilege -> grants.stream()
                                        .anyMatch(Pattern.compile("(ALL PRIVILEGES|\\b" + privilege + "\\b).* ON (\\*|"
                                                        + Pattern.quote(Literals.name(schema)) + ")\\.\\* ")
                                                .asPredicate())))
                        .map(schema -> new Inventory.Item(
                                new TableName(schema, "*"),
                                false,
                                "unseen",
                                "any triggers and routines of " + schema
                                        + " that the source's user cannot see. To list them, run there: GRANT TRIGGER, EXECUTE ON "
                                        + Literals.name(schema) + ".* TO <user>"));
    }

    @Override
    public String toString() {
        return settings.toString();
    }

    /** Builds a {@link MySqlSource}. The URL and a user are required. */
    public static final class Builder {
        private final String url;
        private String user = "";
        private @Nullable Supplier<String> password;
        private Duration timeout = Duration.ofMinutes(1);
        private boolean consumersCascade;

        private Builder(String url) {
            this.url = url;
        }

        /** Sets the user to connect as. The default is the URL's {@code user} parameter. */
        public Builder user(String name) {
            user = name;
            return this;
        }

        /**
         * Sets the password. Null is ignored, so you can pass an environment variable that may be unset. The default is
         * the URL's {@code password} parameter.
         */
        public Builder password(@Nullable String secret) {
            return secret == null ? this : passwordFrom(() -> secret);
        }

        /**
         * Calls the supplier for the password of each new connection, which suits tokens that expire. The supplier may
         * be called from several threads.
         */
        public Builder passwordFrom(Supplier<String> supplier) {
            password = supplier;
            return this;
        }

        /**
         * Sets how long the server may stay silent before a connection counts as dead. The default is one minute, and
         * the allowed range is one second to one day.
         */
        public Builder timeout(Duration silence) {
            timeout = silence;
            return this;
        }

        /**
         * Declares that your consumers handle foreign key cascades themselves. Every consumer may then read tables
         * whose foreign keys cascade, although the server does not log the rows that a cascade changes. Off by default.
         */
        public Builder consumersHandleCascades() {
            consumersCascade = true;
            return this;
        }

        /**
         * Builds the source, without connecting.
         *
         * @throws ConfigurationException if the URL or the timeout is invalid, or no user is set
         */
        public MySqlSource build() {
            Address address = Address.of(url);
            String name = user.isEmpty() ? address.parameter("user") : user;
            if (name.isEmpty()) {
                throw new ConfigurationException("The source needs a user");
            } else if (timeout.compareTo(Duration.ofSeconds(1)) < 0 || timeout.compareTo(Duration.ofDays(1)) > 0) {
                throw new ConfigurationException("The source's timeout must lie between a second and a day");
            }
            return new MySqlSource(new SourceSettings(
                    address,
                    Tls.of(address),
                    name,
                    password != null ? password : () -> address.parameter("password"),
                    timeout,
                    consumersCascade));
        }
    }
}
