package io.wakeline.cdc.cli;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import io.wakeline.cdc.extract.Extraction;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that reads the log's changes and prints to standard output. */
abstract class LogCommand extends ConfiguredCommand {
    private static final int BUFFER_SIZE = 64 << 10;

    @Option(names = "--table", paramLabel = "T", description = "Only this table or pattern. May be repeated.")
    private List<String> tables = new ArrayList<>();

    /** {@code --from} and {@code --to}. */
    static final class Range {
        @Option(
                names = "--from",
                paramLabel = "POINT",
                description = "Start after this position, or at a time such as 2026-01-05T10:00:00Z.")
        private @Nullable String from;

        @Option(names = "--to", paramLabel = "POINT", description = "End with this position, or at this time.")
        private @Nullable String to;

        boolean isGiven() {
            return from != null || to != null;
        }

        Extraction.Builder applyTo(Extraction.Builder extraction) {
            if (from != null) {
                InstanceConfig.startAt(from).accept(extraction);
            }
            if (to != null) {
                InstanceConfig.endAt(to).accept(extraction);
            }
            return extraction;
        }
    }

    abstract void print(Configuration configuration, String[] tables, OutputStream out) throws IOException;

    /** Whether it can start before the log exists. */
    boolean waitsForLog() {
        return false;
    }

    @Override
    final int run(Configuration configuration) {
        if (configuration.direct()) {
            throw new ConfigurationException("Direct mode has no log to extract from. Give an instance a file sink");
        } else if (!waitsForLog() && configuration.log().state().isEmpty()) {
            throw new WakelineException("There is no log in " + configuration.directory()
                    + " yet. cdc run creates it, and cdc extract --follow waits for it");
        }
        OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), BUFFER_SIZE);
        try (Closeable rest = out::flush) {
            print(configuration, tables.toArray(String[]::new), out);
        } catch (IOException failure) {
            end(failure);
        } catch (UncheckedIOException failure) {
            end(requireNonNull(failure.getCause()));
        }
        return 0;
    }

    private static void end(IOException failure) {
        // A reader such as head has seen enough.
        if (!"Broken pipe".equals(failure.getMessage())) {
            throw WakelineException.cannot("write to standard output", failure);
        }
    }
}
