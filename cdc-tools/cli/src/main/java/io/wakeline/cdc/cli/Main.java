package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.support.Secrets;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The {@code cdc} command. Results go to standard output, progress and errors to standard error. */
@Command(
        name = "cdc",
        description = "Captures a database's committed changes into a durable log, and delivers them.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        footerHeading = "%nExamples:%n",
        footer = {
            "  cdc init cdc.yaml jdbc:postgresql://localhost:5432/shop",
            "  cdc check cdc.yaml",
            "  cdc run cdc.yaml --until-caught-up",
            "  cdc extract cdc.yaml --table public.orders --follow",
            "  cdc status cdc.yaml --json"
        },
        subcommands = {
            InitCommand.class,
            CheckCommand.class,
            RunCommand.class,
            StatusCommand.class,
            ServeCommand.class,
            ExtractCommand.class,
            TransactionsCommand.class,
            UndoCommand.class,
            VerifyCommand.class,
            RegistrationCommand.class,
            SchemaCommand.class,
            InstanceCommand.Stop.class,
            InstanceCommand.Restart.class,
            InstanceCommand.Skip.class,
            ResetCommand.class,
            ReloadCommand.class,
            CompareCommand.class,
            CutoverCommand.class,
            SwitchCommand.class,
            PurgeCommand.class,
            RecoverCommand.class,
            DropCommand.class
        })
public final class Main {
    static final int FAILURE = 1;
    static final int WRONG_CALL = 2;

    private Main() {}

    public static void main(String[] arguments) {
        Termination.run(() -> new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setOut(new PrintWriter(System.out, true, UTF_8))
                .setErr(new PrintWriter(System.err, true, UTF_8) {
                    @Override
                    public void write(String text, int offset, int length) {
                        // A wrong call is quoted, and may have a URL in it.
                        String safe = Secrets.redact(text.substring(offset, offset + length));
                        super.write(safe, 0, safe.length());
                    }
                })
                .setExecutionExceptionHandler(Main::report)
                .execute(arguments));
    }

    /** Only a fault of the program itself gets a stack trace. */
    private static int report(Exception failure, CommandLine command, CommandLine.ParseResult unused) throws Exception {
        if (!(failure instanceof WakelineException)) {
            throw failure;
        }
        command.getErr().println(failure.getMessage());
        return statusOf(failure);
    }

    static int statusOf(Exception failure) {
        return failure instanceof ConfigurationException ? WRONG_CALL : FAILURE;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"Wakeline " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
