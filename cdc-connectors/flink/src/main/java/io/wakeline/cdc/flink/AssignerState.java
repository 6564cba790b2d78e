package io.wakeline.cdc.flink;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.List;

/** What a checkpoint keeps of a {@link TableAssigner}: its names in the log, every table that it has a split for, and the splits that no reader has.
 *
 * @param consumer under which retention is held
 * @param recipient under which loads are asked for. No other job has it, so none of theirs reaches this one
 */
record AssignerState(String consumer, String recipient, List<TableName> tables, List<TableSplit> unassigned) {
    static AssignerState readFrom(ByteReader in) {
        return new AssignerState(
                in.readText(),
                in.readText(),
                in.readAll(() -> SchemaCodec.readName(in)),
                in.readAll(() -> TableSplit.readFrom(in)));
    }

    void writeTo(ByteWriter out) {
        out.writeText(consumer);
        out.writeText(recipient);
        out.writeAll(tables, table -> SchemaCodec.write(table, out));
        out.writeAll(unassigned, split -> split.writeTo(out));
    }
}
