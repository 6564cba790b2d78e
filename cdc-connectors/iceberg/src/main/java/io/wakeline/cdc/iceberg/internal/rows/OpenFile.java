package io.wakeline.cdc.iceberg.internal.rows;

import java.io.IOException;
import java.util.Map;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** A data file that is being written. */
final class OpenFile {
    private static final int ROW_GROUP_BYTES = 16 << 20;
    private static final int PAGE_BYTES = 128 << 10;

    /** The estimated heap bytes that Parquet's writer takes for a column before it has any rows. */
    private static final int BYTES_PER_COLUMN = 24 << 10;

    /** The table's own properties go before these. A row group is buffered in memory, and Iceberg's default for one is 128 MB. */
    private static final Map<String, String> DEFAULTS = Map.of(
            TableProperties.PARQUET_COMPRESSION, "zstd",
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, String.valueOf(ROW_GROUP_BYTES),
            TableProperties.PARQUET_PAGE_SIZE_BYTES, String.valueOf(PAGE_BYTES),
            TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, "4",
            TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT, "200");

    private final RowFile file;
    private final DataWriter<StructLike> writer;
    private final long overhead;
    private final long rowGroupBytes;
    private int rows;
    private boolean finished;

    /** The schema may have the fields of row lineage after the layout's. */
    OpenFile(Storage storage, Schema schema, PartitionSpec spec, @Nullable StructLike partition) throws IOException {
        OutputFile output = storage.newFile("parquet");
        this.file = new RowFile(storage, output.location());
        this.overhead = PAGE_BYTES + (long) BYTES_PER_COLUMN * schema.columns().size();
        this.rowGroupBytes = PropertyUtil.propertyAsLong(
                storage.properties(), TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, ROW_GROUP_BYTES);
        this.writer = Parquet.writeData(output)
                .schema(schema)
                .withSpec(spec)
                .withPartition(partition)
                .setAll(DEFAULTS)
                .setAll(storage.properties())
                .metricsConfig(MetricsConfig.from(storage.properties(), schema, SortOrder.unsorted()))
                .createWriterFunc(InternalWriter::createWriter)
                .build();
    }

    RowFile file() {
        return file;
    }

    /** Returns the row's position. */
    int write(@Nullable Object[] values) {
        writer.write(new ArrayStruct(values));
        return rows++;
    }

    /** The bytes that are written or buffered so far. */
    long length() {
        return writer.length();
    }

    long heapBytes() {
        return overhead + Math.min(length(), rowGroupBytes);
    }

    boolean isFinished() {
        return finished;
    }

    /** Makes the file readable and durable. */
    void finish() throws IOException {
        if (!finished) {
            finished = true;
            writer.close();
            file.finished(writer.toDataFile());
        }
    }
}
