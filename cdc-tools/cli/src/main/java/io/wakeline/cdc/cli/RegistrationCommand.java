package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.NamePattern;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.RegisteredTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code cdc registration}. */
@Command(
        name = "registration",
        description = "Lists registrations or changes their status, whether the logger runs or not.",
        subcommands = {
            RegistrationCommand.Show.class,
            RegistrationCommand.Activate.class,
            RegistrationCommand.Suspend.class,
            RegistrationCommand.Retire.class
        })
final class RegistrationCommand {
    @Command(name = "list", description = "Lists each registration with its status.")
    static final class Show extends ConfiguredCommand {
        @Override
        int run(Configuration configuration) {
            TextTable table = new TextTable("NAME", "TABLE", "STATUS", "CONDENSE", "COLUMNS");
            for (RegisteredTable each :
                    LoggerControl.of(configuration.directory()).registrations()) {
                List<String> columns = each.definition().columns();
                table.add(
                        each.name(),
                        each.table(),
                        each.status(),
                        each.definition().condense().name().toLowerCase(Locale.ROOT),
                        columns.isEmpty() ? "all" : String.join(", ", columns));
            }
            System.out.print(table);
            return 0;
        }
    }

    abstract static class Move extends ConfiguredCommand {
        @Parameters(
                index = "1..*",
                arity = "1..*",
                paramLabel = "NAME",
                description = "A registration's name, which may hold a *.")
        private List<String> names = new ArrayList<>();

        abstract void move(LoggerControl control, String name);

        @Override
        int run(Configuration configuration) {
            LoggerControl control = LoggerControl.of(configuration.directory());
            List<RegisteredTable> all = control.registrations();
            ConfigurationException.throwIfAny(names.stream()
                    .filter(name -> all.stream().noneMatch(each -> each.isCalled(NamePattern.parse(name))))
                    .map(name -> "There is no registration " + name
                            + ". A table that a SCHEMA statement takes goes by its namesake's")
                    .toList());
            names.forEach(name -> move(control, name));
            return 0;
        }
    }

    @Command(name = "activate", description = "Starts or resumes capture, with a fresh load.")
    static final class Activate extends Move {
        @Override
        void move(LoggerControl control, String name) {
            control.activate(name);
        }
    }

    @Command(name = "suspend", description = "Stops capture for now.")
    static final class Suspend extends Move {
        @Override
        void move(LoggerControl control, String name) {
            control.suspend(name);
        }
    }

    @Command(name = "history", description = "Stops capture for good.")
    static final class Retire extends Move {
        @Override
        void move(LoggerControl control, String name) {
            control.retire(name);
        }
    }
}
