package io.wakeline.cdc.iceberg.internal.catalog;

import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * A table whose commits only change its metadata in memory. Iceberg's updates retry on top of whatever the catalog has by then, which
 * would write a batch twice. Made against a draft, they never see the catalog, and the result is committed once, against a known base.
 */
final class DraftOperations implements TableOperations {
    private final TableOperations real;
    private final Writer writer;
    private TableMetadata draft;

    DraftOperations(TableOperations real, TableMetadata start, Writer writer) {
        this.real = real;
        this.writer = writer;
        this.draft = start;
    }

    Table asTable() {
        return new BaseTable(this, "draft", report -> {});
    }

    @Override
    public TableMetadata current() {
        return draft;
    }

    @Override
    public TableMetadata refresh() {
        return draft;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata next) {
        draft = next;
    }

    @Override
    public FileIO io() {
        return real.io();
    }

    @Override
    public String metadataFileLocation(String fileName) {
        return real.metadataFileLocation(OwnFile.newName(draft, writer, fileName));
    }

    @Override
    public LocationProvider locationProvider() {
        return real.locationProvider();
    }
}
