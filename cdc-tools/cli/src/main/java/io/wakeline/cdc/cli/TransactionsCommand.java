package io.wakeline.cdc.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.google.common.base.Strings;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Transaction;
import io.wakeline.cdc.extract.TransactionSummary;
import io.wakeline.cdc.spi.JsonEncoder;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code cdc transactions}. */
@Command(
        name = "transactions",
        description = "Prints each transaction's time, source id and row counts, one JSON object a line.")
final class TransactionsCommand extends LogCommand {
    @Mixin
    private Range range = new Range();

    @Option(names = "--min-rows", paramLabel = "N", description = "Only transactions with at least this many changes.")
    private long minRows;

    @Override
    void print(Configuration configuration, String[] tables, OutputStream out) throws IOException {
        warnIfLoggerIsDown(configuration);
        try (Extraction extraction = range.applyTo(Extraction.builder(configuration.log()))
                        .include(tables)
                        .acceptCascades()
                        .batch();
                JsonGenerator json = new JsonFactory()
                        .createGenerator(out)
                        .disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
                        .setRootValueSeparator(null)) {
            for (Transaction transaction : extraction.transactions()) {
                TransactionSummary summary = transaction.summarize();
                if (summary.rows() >= minRows) {
                    write(summary, json);
                }
            }
        }
    }

    private static void write(TransactionSummary summary, JsonGenerator json) throws IOException {
        json.writeStartObject();
        json.writeNumberField("transaction", summary.number());
        json.writeStringField("committedAt", JsonEncoder.MICROSECONDS.format(summary.committedAt()));
        json.writeStringField("sourceId", Strings.emptyToNull(summary.source().id()));
        json.writeStringField("position", summary.end().toString());
        json.writeNumberField("rows", summary.rows());
        json.writeObjectFieldStart("tables");
        for (Map.Entry<TableName, Map<Operation, Long>> table : summary.counts().entrySet()) {
            json.writeObjectFieldStart(table.getKey().toString());
            for (Map.Entry<Operation, Long> count : table.getValue().entrySet()) {
                json.writeNumberField(count.getKey().toString(), count.getValue());
            }
            json.writeEndObject();
        }
        json.writeEndObject();
        json.writeEndObject();
        json.writeRaw('\n');
    }
}
