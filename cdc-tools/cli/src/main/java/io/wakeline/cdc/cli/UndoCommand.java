package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Undo;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc undo}. */
@Command(name = "undo", description = "Prints the SQL script that reverses a transaction. It does not run the script.")
final class UndoCommand extends LogCommand {
    @Option(
            names = "--transaction",
            paramLabel = "N",
            required = true,
            description = "The transaction's number, from cdc transactions.")
    private long transaction;

    @Override
    void print(Configuration configuration, String[] tables, OutputStream out) throws IOException {
        Writer script = new OutputStreamWriter(out, UTF_8);
        Undo.of(configuration.log(), configuration.source(), transaction)
                .include(tables)
                .writeTo(script);
        script.flush();
    }
}
