package io.wakeline.cdc.jdbc.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.dialect.KeyStatements;
import io.wakeline.cdc.jdbc.internal.session.TransientErrors;
import io.wakeline.cdc.jdbc.spi.BulkWriter;
import io.wakeline.cdc.jdbc.spi.Declarations;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.Inventory;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.support.catalog.Fingerprints;
import io.wakeline.cdc.support.catalog.PostgresInventory;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;

/** PostgreSQL. Values are sent as untyped text, so that the server parses them as the column's type. */
public final class PostgresDialect implements Dialect {
    private static final int MAX_NAME_BYTES = 63;
    private static final Pattern BUILT_IN = Pattern.compile(
            "(?!reg|aclitem)(?:[a-z][a-z0-9_ ]*|\"char\"|\"bit\")(?:\\(\\d+(?:,\\d+)?\\))?[a-z ]*(?:\\[])?");

    /**
     * Settings that an older server lacks are skipped. Commits must be durable, since the log may then delete their
     * changes.
     */
    private static final String SETTINGS = """
            set transaction isolation level read committed;
            select set_config(name, value, true)
              from (values ('TimeZone', 'UTC'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
                           ('standard_conforming_strings', 'on'), ('array_nulls', 'on'), ('xmloption', 'content'), ('row_security', 'off'),
                           ('jit', 'off'), ('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
                           ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local')){more}) pinned (name, value)
             where current_setting(name, true) is not null""";

    /** Supabase lets a role that is no superuser change this only with SET, and not with set_config. */
    private static final String AS_REPLICA = "set local session_replication_role = replica";

    private static final int CENTS = 2;

    private String settings = "";

    /** How many decimals the target's money type is certain to parse exactly. */
    private int moneyScale;

    private long maxLocks;

    @Override
    public boolean accepts(String product) {
        return product.equals("PostgreSQL");
    }

    @Override
    public List<String> prepare(Connection connection) throws SQLException {
        moneyScale = Integer.parseInt(Sql.text(connection, "select scale(1::money::numeric)"));
        // The server's lock table serves all sessions, so half of it is left to the others.
        maxLocks = Long.parseLong(
                Sql.text(
                        connection,
                        "select current_setting('max_locks_per_transaction')::bigint * current_setting('max_connections')::int / 2"));
        // In the C locale, money parses as the source prints it, but always has two decimals, whatever the currency.
        String more = moneyScale == CENTS ? ", ('lc_monetary', 'C')" : "";
        if (moneyScale != CENTS
                && !Sql.text(connection, "select '1.5'::money::numeric = 1.5").equals("t")) {
            moneyScale = 0;
        }
        settings = SETTINGS.replace("{more}", more);
        connection.setAutoCommit(false);
        try {
            Sql.execute(connection, AS_REPLICA);
            settings += ";\n" + AS_REPLICA;
        } catch (SQLException failure) {
            if (!"42501".equals(failure.getSQLState())) {
                throw failure;
            }
        }
        connection.rollback();
        connection.setAutoCommit(true);
        return List.of();
    }

    @Override
    public void begin(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(settings)) {
            statement.execute();
        }
    }

    @Override
    public void enlist(Connection connection, String writer) throws SQLException {
        Sql.texts(connection, "select pg_advisory_xact_lock_shared(hashtext('wakeline'), hashtext(?))", writer);
    }

    @Override
    public void evict(Connection connection, String writer) throws SQLException {
        Sql.texts(connection, """
                select pg_terminate_backend(pid) from pg_locks
                where locktype = 'advisory' and objsubid = 2 and classid = hashtext('wakeline')::oid and objid = hashtext(?)::oid
                  and pid <> pg_backend_pid() and database = (select oid from pg_database where datname = current_database())""", writer);
    }

    @Override
    public List<String> fingerprint(Connection connection) throws SQLException {
        return Sql.texts(connection, Fingerprints.POSTGRES);
    }

    @Override
    public void cancel(Connection connection) throws SQLException {
        try {
            PostgresDriver.cancel(connection);
        } finally {
            connection.abort(Runnable::run);
        }
    }

    @Override
    public boolean hasTransactionalDdl() {
        return true;
    }

    @Override
    public String quote(String identifier) {
        if (identifier.getBytes(UTF_8).length > MAX_NAME_BYTES) {
            throw new WakelineException(
                    "PostgreSQL would cut the name " + identifier + " short. Map it to one of up to 63 bytes");
        }
        return Dialect.super.quote(identifier);
    }

    @Override
    public void createSchema(Connection connection, String schema) throws SQLException {
        if (Sql.texts(connection, "select 1 from pg_namespace where nspname = ?", schema)
                .isEmpty()) {
            Sql.execute(connection, "create schema " + quote(schema));
        }
    }

    @Override
    public Optional<TargetTable> describe(Connection connection, TableName table) throws SQLException {
        return new PostgresTables(this, moneyScale).describe(connection, table);
    }

    @Override
    public String typeOf(Connection connection, ColumnType type, boolean inKey) throws SQLException {
        int precision = type.precision();
        String digits = precision == ColumnType.UNLIMITED || precision == 6 ? "" : "(" + precision + ")";
        return switch (type.kind()) {
            case BOOLEAN -> "boolean";
            case INT16 -> "smallint";
            case INT32 -> "integer";
            case INT64 -> "bigint";
            case FLOAT32 -> "real";
            case FLOAT64 -> "double precision";
            case DECIMAL ->
                precision < 1 || precision > 1000 || type.scale() < 0 || type.scale() > precision
                        ? "numeric"
                        : "numeric(" + precision + "," + type.scale() + ")";
            case TEXT ->
                type.sourceName().matches("character\\(\\d+\\)|bpchar")
                        ? type.sourceName()
                        : precision < 1 || precision > 10_485_760 ? "text" : "varchar(" + precision + ")";
            case BYTES -> "bytea";
            case UUID -> "uuid";
            case DATE -> "date";
            case TIME -> precision > 6 ? "text" : "time" + digits;
            case TIMESTAMP -> precision > 6 ? "text" : "timestamp" + digits;
            case INSTANT -> precision > 6 ? "text" : "timestamptz" + digits;
            case OTHER ->
                BUILT_IN.matcher(type.sourceName()).matches()
                                && (moneyScale == CENTS || !type.sourceName().startsWith("money"))
                                && !Sql.texts(connection, "select 1 where to_regtype(?) is not null", type.sourceName())
                                        .isEmpty()
                        ? type.sourceName()
                        : "text";
        };
    }

    @Override
    public String typeOf(Connection connection, Column column, TableSchema table) throws SQLException {
        String ordinary = Dialect.super.typeOf(connection, column, table);
        return column.declaration().database().equals(Declaration.POSTGRESQL)
                ? new PostgresTypes(connection, this)
                        .declare(column, table, ordinary)
                        .orElse(ordinary)
                : ordinary;
    }

    /** Truncates a name that is too long, and ends it with a hash of the full name. */
    public static String shortened(String name) {
        if (name.getBytes(UTF_8).length <= MAX_NAME_BYTES) {
            return name;
        }
        String hash = "_" + Hashing.murmur3_32_fixed().hashString(name, UTF_8);
        String start = name;
        while ((start + hash).getBytes(UTF_8).length > MAX_NAME_BYTES) {
            start = start.substring(0, start.offsetByCodePoints(start.length(), -1));
        }
        return start + hash;
    }

    @Override
    public Declarations declarations() {
        return new PostgresDeclarations(this);
    }

    @Override
    public Optional<String> generated(String expression) {
        return Optional.of("generated always as (" + expression + ") stored");
    }

    @Override
    public Optional<String> widen(String quotedColumn, String type) {
        return Optional.of("alter column " + quotedColumn + " type " + type);
    }

    @Override
    public boolean retypeForLoad(Connection connection, TableName table, String column, String type)
            throws SQLException {
        Sql.execute(
                connection,
                "alter table " + quote(table) + " " + widen(quote(column), type).orElseThrow() + " using null");
        return true;
    }

    @Override
    public Optional<String> orderedTypeOf(Connection connection, Column column) throws SQLException {
        return new PostgresGeneratedColumns(connection, this).typeOf(column);
    }

    @Override
    public boolean ordersAs(Connection connection, TableName table, String name, Column column) throws SQLException {
        return new PostgresGeneratedColumns(connection, this).ordersAs(table, name, column);
    }

    @Override
    public List<String> dependents(Connection connection, TableName table, String column) throws SQLException {
        return new PostgresGeneratedColumns(connection, this).dependents(table, column);
    }

    @Override
    public boolean computesExactly(Connection connection, TableName table, Column generated, TableSchema schema)
            throws SQLException {
        return new PostgresGeneratedColumns(connection, this).computesExactly(table, generated, schema);
    }

    @Override
    public boolean regenerate(Connection connection, TableName table, Column column) throws SQLException {
        new PostgresGeneratedColumns(connection, this).regenerate(table, column);
        return true;
    }

    /** Money's text is read by the target's locale, and an array's amounts are rounded to its currency. */
    @Override
    public boolean alters(ColumnType source, ColumnType target) {
        boolean printed =
                source.kind() == ValueKind.OTHER && source.sourceName().startsWith("money");
        return target.sourceName().startsWith("money")
                && (printed
                        ? moneyScale != CENTS
                        : target.kind() == ValueKind.OTHER
                                && (source.precision() == ColumnType.UNLIMITED || source.scale() > moneyScale));
    }

    @Override
    public Optional<Fit> fit(Connection connection, TargetTable table, Column source, TargetColumn target)
            throws SQLException {
        return new PostgresFits(connection, this).of(table, source, target);
    }

    @Override
    public String exactText(String operand) {
        return "(cast(" + operand + " as text) collate \"C\")";
    }

    @Override
    public Optional<String> creation(Inventory.Key key, TargetTable table) {
        return new KeyStatements(this, key, table).forPostgres();
    }

    @Override
    public Optional<String> constraintOf(SQLException failure) {
        return PostgresDriver.constraintOf(failure);
    }

    @Override
    public boolean isRaisedByRoutine(SQLException failure) {
        return PostgresDriver.isRaisedByRoutine(failure);
    }

    @Override
    public Staging staging() {
        return new PostgresStaging(this);
    }

    @Override
    public String insertOptions() {
        return "overriding system value";
    }

    /** Some types have no equality, others find 1.0 equal to 1.00, and a collation may ignore letter case. */
    @Override
    public String sameValue(TargetColumn column) {
        return quote(column.name()) + "::text collate \"C\" is not distinct from cast(? as "
                + column.type().sourceName() + ")::text";
    }

    @Override
    public String oneRow(TargetTable table, String condition) {
        return "where (tableoid, ctid) = (select tableoid, ctid from " + table.only() + table.name() + " where "
                + condition + " limit 1)";
    }

    @Override
    public String text(Cell cell) {
        return PostgresInput.of(cell);
    }

    @Override
    public void bind(PreparedStatement statement, int index, Cell cell) throws SQLException {
        statement.setObject(index, text(cell), Types.OTHER);
    }

    @Override
    public Optional<BulkWriter> bulkWriter(Connection connection) {
        return Optional.of(new PostgresBulkWriter(this, connection));
    }

    @Override
    public long maxLocks() {
        return maxLocks;
    }

    @Override
    public Optional<Map<Row, Integer>> deleteCopies(
            Connection connection,
            TargetTable table,
            List<TargetColumn> columns,
            List<TargetColumn> selective,
            Map<Row, Integer> copies)
            throws SQLException {
        return Optional.of(new PostgresDeletes(this, table, columns).run(connection, selective, copies));
    }

    @Override
    public Optional<Inventory> inventory(Connection connection) throws SQLException {
        Sql.execute(connection, "set local search_path = pg_catalog, pg_temp; set local quote_all_identifiers = off");
        return Optional.of(PostgresInventory.read(connection));
    }

    @Override
    public void setSequence(Connection connection, Inventory.Sequence sequence, Inventory.Value value)
            throws SQLException {
        Sql.texts(connection, "select setval(?::regclass, ?, ?)", quote(sequence.name()), value.last(), value.used());
    }

    @Override
    public boolean isForbidden(SQLException failure) {
        return "42501".equals(failure.getSQLState());
    }

    @Override
    public List<String> missingGrants(Connection connection, List<TableName> tables) throws SQLException {
        return PostgresGrants.missing(connection, tables);
    }

    @Override
    public boolean isTransient(SQLException failure) {
        return TransientErrors.ofPostgres(failure);
    }
}
