package io.wakeline.cdc.iceberg.internal.lake;

import io.wakeline.cdc.iceberg.internal.catalog.Writer;
import io.wakeline.cdc.iceberg.internal.rows.Workspace;
import io.wakeline.cdc.spi.SinkContext;
import org.apache.iceberg.catalog.Catalog;

/** What all tables of one opening of the sink share. */
record Opening(
        LakeSettings settings,
        SinkContext context,
        Catalog catalog,
        Writer writer,
        Workspace workspace,
        DeleteJournal journal) {}
