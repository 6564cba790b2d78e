package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Offers {@code type: jdbc} to the {@code cdc} command. */
public final class JdbcSinkProvider implements SinkProvider {
    private static final Pattern SQLITE_FILE = Pattern.compile("^(jdbc:sqlite:(?:file:)?+)([^:/?\\x00][^?\\x00]*)");

    @Override
    public String type() {
        return "jdbc";
    }

    @Override
    public ChangeSink create(Settings settings) {
        JdbcSink.Builder sink = JdbcSink.builder(SQLITE_FILE
                .matcher(settings.text("url"))
                .replaceFirst(url -> Matcher.quoteReplacement(url.group(1) + settings.resolve(Path.of(url.group(2))))));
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
