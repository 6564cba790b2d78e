package io.wakeline.cdc.iceberg.internal.rows;

import java.util.Map;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;

/** Where one table's files are. */
public interface Storage {
    FileIO io();

    /** The table's properties, of which some say how to write Parquet. */
    Map<String, String> properties();

    /** A file with a new name that ends in this extension. */
    OutputFile newFile(String extension);

    /** Has a file deleted after the next commit. No snapshot may ever have had it. */
    void discard(String location);
}
