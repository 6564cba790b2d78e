package io.wakeline.cdc.testkit;

import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.io.TempDir;

class AvroFileSinkContractTest extends SinkContract {
    @TempDir
    Path out;

    @Override
    protected ChangeSink newSink() {
        return AvroFileSink.builder(out).build();
    }

    @Override
    protected List<String> read(String column) throws IOException {
        List<String> values = new ArrayList<>();
        for (Path file : DurableFiles.list(out.resolve(TABLE))) {
            try (var records =
                    new DataFileStream<GenericRecord>(Files.newInputStream(file), new GenericDatumReader<>())) {
                for (GenericRecord record : records) {
                    if (!record.get("INFA_OP_TYPE").toString().equals("TRUNCATE_EVENT")) {
                        values.add(record.hasField(column) ? Objects.toString(record.get(column), null) : null);
                    }
                }
            }
        }
        return values;
    }
}
