package io.wakeline.cdc.kafka;

import com.google.common.primitives.Longs;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.spi.SourceName;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The envelope that Debezium puts around a change's rows. For any database, {@code source} has the fields of Debezium's
 * PostgreSQL connector.
 *
 * @param name the connector's name
 */
record DebeziumEnvelope(SourceName source, String name) {
    /** The Debezium version whose messages this reproduces. */
    private static final String VERSION = "3.6.1.Final";

    private static final ConnectSchema SOURCE = ConnectSchema.struct(List.of(
                    ConnectType.STRING.required().as("version"),
                    ConnectType.STRING.required().as("connector"),
                    ConnectType.STRING.required().as("name"),
                    ConnectType.INT64.required().as("ts_ms"),
                    ConnectType.STRING
                            .called("data.Enum")
                            .with(
                                    "allowed",
                                    "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
                            .withDefault("false")
                            .orNull()
                            .as("snapshot"),
                    ConnectType.STRING.required().as("db"),
                    ConnectType.STRING.optional().as("sequence"),
                    ConnectType.INT64.optional().as("ts_us"),
                    ConnectType.INT64.optional().as("ts_ns"),
                    ConnectType.STRING.required().as("schema"),
                    ConnectType.STRING.required().as("table"),
                    ConnectType.INT64.optional().as("txId"),
                    ConnectType.INT64.optional().as("lsn"),
                    ConnectType.INT64.optional().as("xmin"),
                    ConnectType.STRING.optional().as("origin"),
                    ConnectType.INT64.optional().as("origin_lsn")))
            .named("io.debezium.connector.postgresql.Source", 1);
    private static final ConnectSchema TRANSACTION = ConnectSchema.struct(List.of(
                    ConnectType.STRING.required().as("id"),
                    ConnectType.INT64.required().as("total_order"),
                    ConnectType.INT64.required().as("data_collection_order")))
            .named("event.block", 1)
            .orNull();

    static ConnectSchema schema(String table, DebeziumRows rows) {
        ConnectSchema row = rows.schema(table + ".Value").orNull();
        return ConnectSchema.struct(List.of(
                        row.as("before"),
                        row.as("after"),
                        SOURCE.as("source"),
                        TRANSACTION.as("transaction"),
                        ConnectType.STRING.required().as("op"),
                        ConnectType.INT64.optional().as("ts_ms"),
                        ConnectType.INT64.optional().as("ts_us"),
                        ConnectType.INT64.optional().as("ts_ns")))
                .named(table + ".Envelope", 2);
    }

    List<@Nullable Object> of(Change change, DebeziumRows rows) {
        long now = nanos(Instant.now());
        return Arrays.asList(
                change.before().isEmpty() ? null : rows.valuesOf(change.before(), change),
                change.after().isEmpty() ? null : rows.valuesOf(change.after(), change),
                sourceOf(change),
                null,
                switch (change.operation()) {
                    case LOAD -> "r";
                    case INSERT -> "c";
                    case UPDATE -> "u";
                    case DELETE -> "d";
                    case TRUNCATE -> "t";
                },
                now / 1_000_000,
                now / 1000,
                now);
    }

    private List<@Nullable Object> sourceOf(Change change) {
        long committed = nanos(change.committedAt());
        Long lsn = lsnOf(change.source());
        return Arrays.asList(
                VERSION,
                source.kind().isEmpty() ? "wakeline" : source.kind(),
                name,
                committed / 1_000_000,
                Boolean.toString(change.operation() == Operation.LOAD),
                source.database().isEmpty() ? change.table().schema() : source.database(),
                "[" + (lsn == null ? "null" : "\"" + lsn + "\"") + ",\""
                        + change.position().step() + "\"]",
                committed / 1000,
                committed,
                change.table().schema(),
                change.table().name(),
                Longs.tryParse(change.source().id()),
                lsn,
                null,
                null,
                null);
    }

    /** PostgreSQL writes the two halves of an LSN in hexadecimal. */
    private static @Nullable Long lsnOf(SourceTransaction transaction) {
        String position = transaction.position();
        int slash = position.indexOf('/');
        Long high = slash < 0 ? null : Longs.tryParse(position.substring(0, slash), 16);
        Long low = Longs.tryParse(position.substring(slash + 1), 16);
        return high == null || low == null ? null : high << Integer.SIZE | low;
    }

    private static long nanos(Instant time) {
        return time.getEpochSecond() * 1_000_000_000 + time.getNano();
    }
}
