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
 * Captures MariaDB or MySQL from its binary log. It creates nothing at the source, and writes nothing there. The server
 * keeps its log for as long as it is set to, so a logger that stays down for longer meets a gap.
 */
public final class MySqlSource implements ChangeSource {
    private final SourceSettings settings;

    private MySqlSource(SourceSettings settings) {
        this.settings = settings;
    }

    /** The URL is like that of either JDBC driver, with its settings for TLS. Of several hosts, the one that takes writes is read. */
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
        return this;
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

    /** The catalog leaves out, with no error, the triggers and routines on which the user has no privilege. */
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

    /** Needs the URL and a user. */
    public static final class Builder {
        private final String url;
        private String user = "";
        private @Nullable Supplier<String> password;
        private Duration timeout = Duration.ofMinutes(1);
        private boolean consumersCascade;

        private Builder(String url) {
            this.url = url;
        }

        /** The user that it connects as. By default it is the URL's parameter {@code user}. */
        public Builder user(String name) {
            user = name;
            return this;
        }

        /** Null means none, so that an unset environment variable can be passed as it is. */
        public Builder password(@Nullable String secret) {
            return secret == null ? this : passwordFrom(() -> secret);
        }

        /** Asks for the password at each connection, as a token that expires needs. Several threads may ask. */
        public Builder passwordFrom(Supplier<String> supplier) {
            password = supplier;
            return this;
        }

        /** How long the server may stay silent before a connection counts as dead, one minute by default. */
        public Builder timeout(Duration silence) {
            timeout = silence;
            return this;
        }

        /** Lets every consumer read tables whose foreign keys cascade, although the server does not log the rows that this changes. */
        public Builder consumersHandleCascades() {
            consumersCascade = true;
            return this;
        }

        /** Connects to nothing. */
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
