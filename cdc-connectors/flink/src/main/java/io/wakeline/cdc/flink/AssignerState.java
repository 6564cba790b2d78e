package io.wakeline.cdc.flink;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.util.List;

/**
 * The checkpointed state of a {@link TableAssigner}: its names in the log, every table that has a split, and the
 * unassigned splits.
 *
 * @param consumer the name under which the job holds back retention
 * @param recipient the name under which the job requests loads. It is unique, so other jobs' loads never reach this job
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
