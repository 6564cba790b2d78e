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
import org.jspecify.annotations.Nullable;

/**
 * A data file that is being written. A Parquet writer takes megabytes of heap, so only the first few files that grow get one. The rows of
 * the others are spooled until they are finished. That way thousands of tables or partitions still get one file each in a commit.
 */
final class OpenFile {
    private static final long BYTES_BEFORE_WRITER = 256 << 10;

    /** The table's own properties go before these. A row group is buffered in memory, and Iceberg's default for one is 128 MB. */
    private static final Map<String, String> DEFAULTS = Map.of(
            TableProperties.PARQUET_COMPRESSION,
            "zstd",
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
            String.valueOf(16 << 20),
            TableProperties.PARQUET_PAGE_SIZE_BYTES,
            String.valueOf(128 << 10),
            TableProperties.PARQUET_DICT_SIZE_BYTES,
            String.valueOf(256 << 10),
            TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT,
            "4",
            TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT,
            "200");

    private final Workspace workspace;
    private final Storage storage;
    private final Schema schema;
    private final PartitionSpec spec;
    private final @Nullable StructLike partition;
    private final OutputFile output;
    private final RowFile file;
    private SpooledRows spooled;
    private @Nullable DataWriter<StructLike> writer;
    private int rows;

    /** The schema may have the fields of row lineage after the layout's. */
    OpenFile(Workspace workspace, Storage storage, Schema schema, PartitionSpec spec, @Nullable StructLike partition) {
        this.workspace = workspace;
        this.storage = storage;
        this.schema = schema;
        this.spec = spec;
        this.partition = partition;
        this.output = storage.newFile("parquet");
        this.file = new RowFile(storage, output.location());
        this.spooled = new SpooledRows(workspace);
    }

    RowFile file() {
        return file;
    }

    /** Returns the row's position. */
    int write(@Nullable Object[] values) throws IOException {
        if (writer != null) {
            writer.write(new ArrayStruct(values));
        } else {
            spooled.add(values);
            if (spooled.bytes() >= BYTES_BEFORE_WRITER && workspace.takeWriter()) {
                writer = startWriter();
            }
        }
        return rows++;
    }

    /** An estimate of the finished file's size. It takes spooled rows to shrink to a third. */
    long length() {
        return writer != null ? writer.length() : spooled.bytes() / 3;
    }

    /** Makes the file readable and durable. */
    void finish() throws IOException {
        if (file.isOpen()) {
            DataWriter<StructLike> last = writer != null ? writer : startWriter();
            last.close();
            file.finished(last.toDataFile());
            workspace.finished(this, writer != null);
            writer = null;
        }
    }

    /** Removes whatever was written of a file that is not going to be committed. */
    void abandon() throws IOException {
        if (writer != null) {
            writer.close();
            storage.io().deleteFile(output.location());
        }
    }

    private DataWriter<StructLike> startWriter() throws IOException {
        DataWriter<StructLike> started = Parquet.writeData(output)
                .schema(schema)
                .withSpec(spec)
                .withPartition(partition)
                .setAll(DEFAULTS)
                .setAll(storage.properties())
                .metricsConfig(MetricsConfig.from(storage.properties(), schema, SortOrder.unsorted()))
                .createWriterFunc(InternalWriter::createWriter)
                .build();
        spooled.forEach(values -> started.write(new ArrayStruct(values)));
        spooled = new SpooledRows(workspace);
        return started;
    }
}
