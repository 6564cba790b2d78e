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

    /** The supplier gives each sink a format of its own. */
    public FileSinkBuilder(Path directory, Supplier<FileFormat> format) {
        this.directory = directory;
        this.format = format;
    }

    /** Starts another file for a table at about this many bytes, 128 MB by default. */
    public FileSinkBuilder rollSize(long bytes) {
        rollSize = bytes;
        return this;
    }

    /**
     * Makes files appear this long after their first change, 10 seconds by default. Catching up and closing do so at
     * once.
     */
    public FileSinkBuilder rollInterval(Duration interval) {
        rollInterval = interval;
        return this;
    }

    /** Who may read the files that appear from now on. By default only their owner may. */
    public FileSinkBuilder readableBy(Readers who) {
        readers = who;
        return this;
    }

    /** Reports every mistake in the settings at once, and touches no file. */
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
