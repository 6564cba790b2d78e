package io.wakeline.cdc.logger.spi;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.Map;
import java.util.TreeMap;

/**
 * A consumer's request for loads that only this consumer receives.
 *
 * @param tables for each table, the transaction after which its load must begin. If such a load has already begun, no
 *     new one is started
 */
public record LoadRequest(String consumer, LoadCause cause, Map<TableName, Long> tables) {
    public LoadRequest {
        tables = ImmutableMap.copyOf(new TreeMap<>(tables));
    }

    /** Reads a request that {@link #writeTo} serialized. */
    public static LoadRequest readFrom(ByteReader in) {
        return new LoadRequest(
                in.readText(),
                LoadCause.valueOf(in.readText()),
                ImmutableMap.copyOf(in.readAll(() -> Map.entry(SchemaCodec.readName(in), in.readVarint()))));
    }

    /** Serializes this request for a logger in another process. */
    public void writeTo(ByteWriter out) {
        out.writeText(consumer);
        out.writeText(cause.name());
        out.writeAll(tables.entrySet(), table -> {
            SchemaCodec.write(table.getKey(), out);
            out.writeVarint(table.getValue());
        });
    }
}
