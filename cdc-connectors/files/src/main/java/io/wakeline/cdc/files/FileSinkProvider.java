package io.wakeline.cdc.files;

import com.google.common.base.Strings;
import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.avro.AvroFormat;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Settings;
import io.wakeline.cdc.spi.SinkProvider;
import io.wakeline.cdc.spi.file.FileSinkBuilder;
import io.wakeline.cdc.spi.file.Readers;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** Offers {@code type: file} to the {@code cdc} command. */
public final class FileSinkProvider implements SinkProvider {
    private enum Format {
        AVRO,
        JSONL,
        DELIMITED,
        XML,
        COPYBOOK
    }

    @Override
    public String type() {
        return "file";
    }

    @Override
    public ChangeSink create(Settings settings) {
        Path directory = settings.path("directory");
        Optional<Long> rollSize = settings.size("rollSize");
        Optional<Duration> rollInterval = settings.duration("rollInterval");
        Optional<Readers> readers = settings.choice("readableBy", Readers.class);
        FileSinkBuilder sink = switch (settings.choice("format", Format.class).orElse(Format.AVRO)) {
            case AVRO -> AvroFileSink.builder(directory, AvroFormat.read(settings));
            case JSONL -> FileSinks.jsonLines(directory);
            case DELIMITED -> FileSinks.delimited(directory);
            case XML -> FileSinks.xml(directory);
            case COPYBOOK -> FileSinks.copybook(directory, codePage(settings));
        };
        rollSize.ifPresent(sink::rollSize);
        readers.ifPresent(sink::readableBy);
        rollInterval.ifPresent(sink::rollInterval);
        return sink.build();
    }

    /** Reads the code page, which mainframe users often give as a bare number such as 037. */
    private static Charset codePage(Settings settings) {
        String name = settings.optionalText("codePage").orElse("037");
        try {
            return Charset.forName(name.matches("\\d{1,4}") ? "cp" + Strings.padStart(name, 3, '0') : name);
        } catch (IllegalArgumentException unknown) {
            settings.reject("codePage", "There is no code page " + name + ". Use one such as 037, 1047 or 1140");
            return Charset.forName("IBM037");
        }
    }
}
