package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;
import java.util.Map;

/** Offers {@code type: jdbc} to the {@code cdc} command. */
public final class JdbcSinkProvider implements SinkProvider {
    @Override
    public String type() {
        return "jdbc";
    }

    @Override
    public ChangeSink create(Settings settings) {
        JdbcSink.Builder sink = JdbcSink.builder(settings.text("url"));
        settings.optionalText("user").ifPresent(sink::user);
        settings.optionalText("password").ifPresent(sink::password);
        Map<String, String> tables = settings.properties("tables");
        settings.properties("schemas").forEach(sink::mapSchema);
        if (settings.flag("replaceExistingRows").orElse(false)) {
            sink.replaceExistingRows();
        }
        tables.forEach(sink::mapTable);
        return sink.build();
    }
}
