package io.wakeline.cdc.cli;

import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.avro.SchemaCache;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc schema}. */
@Command(
        name = "schema",
        description = "Manages the Avro schemas that instances have published.",
        subcommands = {SchemaCommand.Report.class, SchemaCommand.Reset.class, SchemaCommand.Clear.class})
final class SchemaCommand {
    abstract static class OnCaches extends ConfiguredCommand {
        @Option(names = "--instance", paramLabel = "NAME", description = "Only this instance.")
        private @Nullable String instance;

        @Option(names = "--table", paramLabel = "T", description = "Only this table or pattern.")
        private String tables = "*.*";

        /** Returns the lines to print. */
        abstract Stream<String> apply(SchemaCache cache, TablePattern pattern);

        @Override
        int run(Configuration configuration) {
            for (InstanceConfig each :
                    instance == null ? configuration.instances() : List.of(configuration.instance(instance))) {
                configuration
                        .publisher(each.name())
                        .withState(state -> apply(SchemaCache.of(state), TablePattern.parse(tables))
                                .toList())
                        .forEach(line -> System.out.println(each.name() + " " + line));
            }
            return 0;
        }
    }

    @Command(name = "report", description = "Prints each table's latest schema, and any that was refused.")
    static final class Report extends OnCaches {
        @Override
        Stream<String> apply(SchemaCache cache, TablePattern pattern) {
            return cache.report().stream()
                    .filter(entry -> pattern.matches(entry.table()))
                    .flatMap(entry -> Stream.concat(
                            Stream.of(entry.table() + " version " + entry.version() + " " + entry.schema()),
                            entry.refused().map(schema -> entry.table() + " refused " + schema).stream()));
        }
    }

    @Command(name = "reset", description = "Accepts the schemas that have stopped an instance.")
    static final class Reset extends OnCaches {
        @Override
        int run(Configuration configuration) {
            int status = super.run(configuration);
            if (configuration.isShared()) {
                System.err.println(RESTART_ONE);
            }
            return status;
        }

        @Override
        Stream<String> apply(SchemaCache cache, TablePattern pattern) {
            return cache.reset(pattern).stream().map(table -> table + " accepted");
        }
    }

    @Command(name = "clear", description = "Forgets schemas, so that the next is taken as the first.")
    static final class Clear extends OnCaches {
        @Override
        Stream<String> apply(SchemaCache cache, TablePattern pattern) {
            return cache.clear(pattern).stream().map(table -> table + " cleared");
        }
    }
}
