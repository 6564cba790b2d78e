package io.wakeline.cdc.cli;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Transaction;
import io.wakeline.cdc.spi.JsonEncoder;
import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc extract}. */
@Command(name = "extract", description = "Prints the log's changes, one JSON object a line.")
final class ExtractCommand extends ConfiguredCommand {
    private static final int BUFFER_SIZE = 64 << 10;

    @Option(names = "--table", paramLabel = "T", description = "Only this table or pattern. May be repeated.")
    private List<String> tables = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "POINT",
            description = "Start after this position, or at a time such as 2026-01-05T10:00:00Z.")
    private @Nullable String from;

    @Option(
            names = "--key",
            paramLabel = "COLUMN=VALUE",
            description = "Only the history of the row with this key. Repeat it for each column of the key.")
    private Map<String, String> key = new LinkedHashMap<>();

    @Option(names = "--follow", description = "Wait for more changes, until stopped.")
    private boolean follow;

    private final ByteWriter lines = new ByteWriter();
    private final JsonEncoder json = new JsonEncoder();
    private final OutputStream out = new FileOutputStream(FileDescriptor.out);

    @Override
    int run(Configuration configuration) {
        if (configuration.direct()) {
            throw new ConfigurationException("Direct mode has no log to extract from. Give an instance a file sink");
        }
        Extraction.Builder extraction = Extraction.builder(configuration.log()).onNotice(this::print);
        tables.forEach(extraction::include);
        if (from != null) {
            InstanceConfig.startAt(from).accept(extraction);
        }
        key.forEach(extraction::key);
        if (follow) {
            Termination.untilSignalled(() -> print(extraction.continuous()));
        } else {
            if (configuration.log().state().isEmpty()) {
                throw new WakelineException("There is no log in " + configuration.directory()
                        + " yet. cdc run creates it, and --follow waits for it");
            }
            print(extraction.batch());
        }
        return 0;
    }

    private void print(TableNotice notice) {
        if (notice.fillsRows() || notice.replacesPartition()) {
            if (notice.fillsRows()) {
                json.encodeBackfill(notice, lines);
            } else {
                json.encodeClear(notice, lines);
            }
            lines.write('\n');
            try {
                flush();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private void print(Extraction extraction) {
        try (extraction;
                Closeable rest = this::flush) {
            for (Transaction transaction : extraction.transactions()) {
                for (Change change : transaction) {
                    json.encode(change, lines);
                    lines.write('\n');
                    if (lines.size() >= BUFFER_SIZE) {
                        flush();
                    }
                }
                if (follow) {
                    flush();
                }
            }
        } catch (IOException failure) {
            end(failure);
        } catch (UncheckedIOException failure) {
            end(requireNonNull(failure.getCause()));
        }
    }

    private static void end(IOException failure) {
        // A reader such as head has seen enough.
        if (!"Broken pipe".equals(failure.getMessage())) {
            throw WakelineException.cannot("write to standard output", failure);
        }
    }

    private void flush() throws IOException {
        int size = lines.size();
        lines.truncate(0);
        out.write(lines.array(), 0, size);
    }
}
