package io.wakeline.cdc.postgres;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.HashedRows;
import io.wakeline.cdc.spi.SourceReader;
import io.wakeline.cdc.support.catalog.RowHash;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads tables' current rows for a comparison. It connects on first use, and each read has its own snapshot. */
final class PostgresReader implements SourceReader {
    /** While it hashes, the server may have nothing to send until it has read a whole table. */
    private static final Duration WHILE_HASHING = Duration.ofDays(1);

    private final Connections connections;
    private volatile @Nullable Database database;
    private volatile boolean reading;
    private volatile boolean closed;

    PostgresReader(SourceSettings settings) {
        this.connections = new Connections(settings);
    }

    @Override
    public void scan(TableSchema table, Consumer<Row> rows) {
        scan(begin(Database.SNAPSHOT), table, "true", rows);
    }

    /**
     * Empty if a money column needs converting, because different amounts print alike in currencies with different
     * decimals.
     */
    @Override
    public Optional<HashedRows<Row>> hashed(TableSchema table, List<Column> columns) {
        if (columns.stream().anyMatch(column -> Money.parserOf(column.type()).isPresent())) {
            return Optional.empty();
        }
        RowHash hash = RowHash.ofPostgres(
                columns.stream().map(column -> Database.quote(column.name())).toList());
        return Optional.of(new HashedRows<>() {
            @Override
            public String method() {
                return hash.method();
            }

            @Override
            public Map<Integer, Bucket> buckets() {
                Database open = begin(Database.SNAPSHOT + "; " + RowHash.POSTGRES_SETTINGS);
                open.allowSilence(WHILE_HASHING);
                Map<Integer, Bucket> buckets =
                        ImmutableMap.copyOf(open.query(hash.bucketsIn(relation(open, table)), RowHash::bucketOf));
                end(open);
                return buckets;
            }

            @Override
            public void scan(BitSet buckets, Consumer<Row> rows) {
                Database open = begin(Database.SNAPSHOT);
                open.allowSilence(WHILE_HASHING);
                PostgresReader.this.scan(open, table, hash.isIn(buckets), rows);
            }
        });
    }

    /** Also cancels a reading that is under way. */
    @Override
    public void close() {
        closed = true;
        Optional.ofNullable(database).ifPresent(reading ? Database::abort : Database::close);
    }

    private void scan(Database open, TableSchema table, String condition, Consumer<Row> rows) {
        CopyReader copy = new CopyReader(
                open, table, CopyReader.Form.TEXT, "from " + relation(open, table) + " where " + condition);
        Stream.generate(copy::next).takeWhile(Objects::nonNull).forEach(rows);
        end(open);
    }

    private Database begin(String statements) {
        reading = true;
        Database open = database;
        if (open == null) {
            open = connections.connect();
            database = open;
        }
        if (closed) {
            // Another thread has closed the reader while it was connecting.
            open.close();
        }
        open.begin(statements);
        return open;
    }

    private void end(Database open) {
        open.allowSilence(connections.usualSilence());
        open.end("rollback");
        reading = false;
    }

    private static String relation(Database open, TableSchema table) {
        return CopyReader.rowsOf(
                table.table(),
                open.queryOne(
                        "select relkind = 'p' from pg_class where oid = ?::regclass",
                        row -> row.getBoolean(1),
                        Database.quote(table.table())));
    }
}
