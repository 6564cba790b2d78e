package io.wakeline.cdc.spi.file;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The settings that all file sinks share. */
public final class FileSinkBuilder {
    private final Path directory;
    private final Supplier<FileFormat> format;
    private long rollSize = 128L << 20;
    private Duration rollInterval = Duration.ofSeconds(10);
    private Readers readers = Readers.OWNER;

    /**
     * Creates a builder for a sink that writes to this directory. The supplier must return a new format on each call.
     */
    public FileSinkBuilder(Path directory, Supplier<FileFormat> format) {
        this.directory = directory;
        this.format = format;
    }

    /**
     * Sets the approximate size in bytes at which a table's file is finished and a new one started. The default is 128
     * MB.
     */
    public FileSinkBuilder rollSize(long bytes) {
        rollSize = bytes;
        return this;
    }

    /**
     * Sets how long after its first change a file is published. The default is 10 seconds. Catching up and closing
     * publish files immediately.
     */
    public FileSinkBuilder rollInterval(Duration interval) {
        rollInterval = interval;
        return this;
    }

    /** Sets who may read the files published from now on. By default, only their owner may. */
    public FileSinkBuilder readableBy(Readers who) {
        readers = who;
        return this;
    }

    /**
     * Builds the sink without touching any file. Throws a {@link ConfigurationException} that lists all invalid
     * settings.
     */
    public ChangeSink build() {
        List<String> problems =
                new ArrayList<>(DurableFiles.problem(directory).stream().toList());
        if (rollSize <= 0) {
            problems.add("The roll size must be above zero");
        }
        if (rollInterval.isNegative()) {
            problems.add("The roll interval must not be negative");
        }
        ConfigurationException.throwIfAny(problems);
        return new FileSink(directory, format, rollSize, rollInterval, readers);
    }
}
