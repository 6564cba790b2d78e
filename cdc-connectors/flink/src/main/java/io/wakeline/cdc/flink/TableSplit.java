package io.wakeline.cdc.flink;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * One table, and how far it has been read.
 *
 * @param recipient the name under which the source requests loads
 * @param loadAfter while a load is awaited, the transaction after which the load must begin
 * @param stopAfter the last transaction of a bounded source
 */
record TableSplit(TableName table, String recipient, Position position, Phase phase, long loadAfter, long stopAfter)
        implements SourceSplit {
    /** How much of the table the job has. */
    enum Phase {
        /** No rows yet. The table's entries are skipped. */
        AWAITING_LOAD,
        /** No rows yet. The load has begun, and may start with a truncate. */
        OPENING,
        LOADING,
        LIVE
    }

    static TableSplit readFrom(ByteReader in) {
        return new TableSplit(
                SchemaCodec.readName(in),
                in.readText(),
                Position.parse(in.readText()),
                Phase.valueOf(in.readText()),
                in.readVarint(),
                in.readVarint());
    }

    void writeTo(ByteWriter out) {
        SchemaCodec.write(table, out);
        out.writeText(recipient);
        out.writeText(position.toString());
        out.writeText(phase.name());
        out.writeVarint(loadAfter);
        out.writeVarint(stopAfter);
    }

    @Override
    public String splitId() {
        return table.toString();
    }

    /** Advances the split to a position. It never moves backwards. */
    TableSplit at(Position reached) {
        return reached.compareTo(position) > 0
                ? new TableSplit(table, recipient, reached, phase, loadAfter, stopAfter)
                : this;
    }

    TableSplit in(Phase next) {
        return new TableSplit(table, recipient, position, next, loadAfter, stopAfter);
    }
}
