package io.wakeline.cdc.cli;

import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;

/** Runs cdc.jar with the Iceberg sink from its plugins folder. */
abstract class IcebergFixture extends CommandFixture {
    static final Path PLUGIN_FOLDER =
            Path.of("../../cdc-connectors/iceberg/target/plugins").toAbsolutePath();
    static final String LOCAL_CATALOG = "{type: jdbc, uri: 'jdbc:sqlite:catalog.db', warehouse: lake}";

    private static final String READER = """
            import sys
            from pyiceberg.table import StaticTable
            for place in sys.argv[1:]:
                for row in StaticTable.from_metadata(place).scan().to_arrow().to_pylist():
                    print("|".join(str(value) for value in row.values()))
            """;

    static String instance(String catalog, String more) {
        return "plugins: '" + PLUGIN_FOLDER
                + "'\ninstances: {lake: {flushLatency: 300ms, sink: {type: iceberg, catalog: " + catalog + more + "}}}";
    }

    /** The rows of these tables as PyIceberg reads them, which shares no code with the sink. */
    List<String> readWithPyIceberg(String... tables) throws IOException {
        String python = System.getProperty("pyiceberg", "");
        Programs.require("PyIceberg", "test -x '" + python + "'");
        List<String> command = new ArrayList<>(List.of(python, "-X", "utf8", "-c", READER));
        try (TestLake lake = TestLake.in(folder)) {
            Stream.of(tables)
                    .forEach(table -> command.add(((HasTableOperations) lake.table(table))
                            .operations()
                            .current()
                            .metadataFileLocation()));
        }
        return start(command).succeed().out().lines().toList();
    }
}
