package io.wakeline.cdc.cli;

import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.logger.Verification;
import picocli.CommandLine.Command;

/** {@code cdc verify}. */
@Command(name = "verify", description = "Checks every byte of the log, and names each damaged file and offset.")
final class VerifyCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration) {
        Verification result;
        try (Progress progress = new Progress("Verifying", "bytes")) {
            result = Verification.of(configuration.directory(), progress);
        }
        result.notes().forEach(System.err::println);
        result.damage().forEach(damage -> System.out.println(damage.getMessage()));
        if (!result.isSound()) {
            System.err.println(
                    "The log is damaged, first in " + result.damage().get(0).file() + " at offset "
                            + result.damage().get(0).offset() + ". Restore the directory from a backup");
            return Main.FAILURE;
        }
        System.out.println("The log is sound: " + result.entries() + " entries in " + result.files() + " files, "
                + result.bytes() + " bytes");
        return 0;
    }
}
