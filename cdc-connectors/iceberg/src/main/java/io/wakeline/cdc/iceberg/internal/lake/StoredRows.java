package io.wakeline.cdc.iceberg.internal.lake;

import com.google.common.collect.Iterables;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogTable;
import io.wakeline.cdc.iceberg.internal.rows.RowFile;
import io.wakeline.cdc.iceberg.internal.rows.TableRows;
import io.wakeline.cdc.iceberg.internal.schema.Layout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFileParser;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.JsonUtil;
import org.roaringbitmap.RoaringBitmap;

/** A layout, and the data files of a load or of a pending commit, in Iceberg's own JSON. */
record StoredRows(String schema, String spec, List<StoredFile> files) {
    /** The deleted positions are a Roaring bitmap in Base64. */
    record StoredFile(String location, String description, String deletes) {}

    static StoredRows of(TableRows rows, TableMetadata table) throws IOException {
        Map<Integer, PartitionSpec> specs = specsOf(rows.layout(), table);
        List<StoredFile> files = new ArrayList<>();
        for (RowFile file : Iterables.filter(rows.finishedFiles(), each -> !each.isPublished())) {
            ByteBuffer deletes = ByteBuffer.allocate(file.newDeletes().serializedSizeInBytes());
            file.newDeletes().serialize(deletes);
            files.add(new StoredFile(
                    file.location(),
                    ContentFileParser.toJson(
                            file.description(), specs.get(file.description().specId())),
                    Base64.getEncoder().encodeToString(deletes.array())));
        }
        return new StoredRows(
                SchemaParser.toJson(rows.layout().schema()),
                PartitionSpecParser.toJson(rows.layout().spec()),
                files);
    }

    Layout layout() {
        return Layout.parse(schema, spec);
    }

    List<String> locations() {
        return files.stream().map(StoredFile::location).toList();
    }

    void addTo(TableRows rows, CatalogTable table) throws IOException {
        Map<Integer, PartitionSpec> specs = specsOf(layout(), table.metadata());
        for (StoredFile file : files) {
            RoaringBitmap deletes = new RoaringBitmap();
            deletes.deserialize(ByteBuffer.wrap(Base64.getDecoder().decode(file.deletes())));
            DataFile description =
                    (DataFile) JsonUtil.parse(file.description(), json -> ContentFileParser.fromJson(json, specs));
            rows.add(RowFile.unpublished(table, description, deletes));
        }
    }

    private static Map<Integer, PartitionSpec> specsOf(Layout layout, TableMetadata table) {
        Map<Integer, PartitionSpec> specs = new HashMap<>(table.specsById());
        specs.put(layout.spec().specId(), layout.spec());
        return specs;
    }
}
