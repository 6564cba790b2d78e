package io.wakeline.cdc.avro;

import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;
import io.wakeline.cdc.spi.file.FileSinkBuilder;

/** Offers {@code type: file} to the {@code cdc} command. */
public final class AvroFileSinkProvider implements SinkProvider {
    private enum Format {
        AVRO
    }

    @Override
    public String type() {
        return "file";
    }

    @Override
    public ChangeSink create(Settings settings) {
        settings.choice("format", Format.class);
        FileSinkBuilder sink = AvroFileSink.builder(settings.path("directory"));
        settings.size("rollSize").ifPresent(sink::rollSize);
        settings.duration("rollInterval").ifPresent(sink::rollInterval);
        return sink.build();
    }
}
