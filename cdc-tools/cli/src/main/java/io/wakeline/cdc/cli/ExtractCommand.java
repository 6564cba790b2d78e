package io.wakeline.cdc.cli;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Transaction;
import io.wakeline.cdc.spi.JsonEncoder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code cdc extract}. */
@Command(name = "extract", description = "Prints the log's changes, one JSON object a line.")
final class ExtractCommand extends LogCommand {
    @Mixin
    private Range range = new Range();

    @Option(names = "--transaction", paramLabel = "N", description = "Only the transaction with this number.")
    private @Nullable Long transaction;

    @Option(
            names = "--op",
            paramLabel = "OP",
            split = ",",
            description = "Only this operation: ${COMPLETION-CANDIDATES}. May be repeated.")
    private List<Operation> operations = new ArrayList<>();

    @Option(
            names = "--key",
            paramLabel = "COLUMN=VALUE",
            description = "Only the history of the row with this key. Repeat it for each column of the key.")
    private Map<String, String> key = new LinkedHashMap<>();

    @Option(names = "--follow", description = "Wait for more changes, until stopped.")
    private boolean follow;

    private final ByteWriter line = new ByteWriter();
    private final JsonEncoder json = new JsonEncoder();

    @Override
    boolean waitsForLog() {
        return follow;
    }

    @Override
    void print(Configuration configuration, String[] tables, OutputStream out) {
        Extraction.Builder extraction = range.applyTo(Extraction.builder(configuration.log()))
                .include(tables)
                .operations(operations.toArray(Operation[]::new));
        if (transaction != null) {
            if (range.isGiven()) {
                throw new ConfigurationException("--transaction cannot go with --from or --to");
            }
            extraction.transaction(transaction);
        }
        if (operations.isEmpty()) {
            extraction.onNotice(notice -> print(notice, out));
        }
        key.forEach(extraction::key);
        if (follow) {
            Termination.untilSignalled(() -> print(extraction.continuous(), out));
        } else {
            print(extraction.batch(), out);
        }
    }

    private void print(TableNotice notice, OutputStream out) {
        if (notice.fillsRows() || notice.replacesPartition()) {
            if (notice.fillsRows()) {
                json.encodeBackfill(notice, line);
            } else {
                json.encodeClear(notice, line);
            }
            try {
                endLine(out);
                out.flush();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private void print(Extraction extraction, OutputStream out) {
        try (extraction) {
            for (Transaction each : extraction.transactions()) {
                for (Change change : each) {
                    json.encode(change, line);
                    endLine(out);
                }
                if (follow) {
                    out.flush();
                }
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void endLine(OutputStream out) throws IOException {
        line.write('\n');
        out.write(line.array(), 0, line.size());
        line.clear();
    }
}
