package io.wakeline.cdc.iceberg;

import com.google.common.primitives.Ints;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogSettings;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;

/** Offers {@code type: iceberg} to the {@code cdc} command. */
public final class IcebergSinkProvider implements SinkProvider {
    @Override
    public String type() {
        return "iceberg";
    }

    @Override
    public ChangeSink create(Settings settings) {
        IcebergSink.Builder sink = IcebergSink.builder(
                new CatalogSettings(settings.properties("catalog"), settings::resolve).properties());
        settings.properties("tableProperties").forEach(sink::tableProperty);
        settings.properties("partitions").forEach(sink::partition);
        settings.count("formatVersion").map(Ints::saturatedCast).ifPresent(sink::formatVersion);
        settings.count("keepSnapshots").map(Ints::saturatedCast).ifPresent(sink::keepSnapshots);
        settings.duration("keepSnapshotsFor").ifPresent(sink::keepSnapshotsFor);
        settings.duration("eraseWithin").ifPresent(sink::eraseWithin);
        return new CopyEngine(sink.build());
    }
}
