import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testkit.SinkContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

class JournalSinkTest extends SinkContract {
    @TempDir
    Path folder;

    @Override
    protected ChangeSink newSink() {
        return new JournalSink(folder);
    }

    @Override
    protected List<String> read(String column) throws IOException {
        List<String> changes = new ArrayList<>();
        for (Path file : DurableFiles.list(folder)) {
            List<String> lines = Files.readAllLines(file);
            changes.addAll(lines.subList(0, lines.size() - 1));
        }
        return column(changes, column);
    }

    static List<String> column(List<String> changes, String column) throws IOException {
        List<String> values = new ArrayList<>();
        for (String line : changes) {
            JsonNode change = new ObjectMapper().readTree(line);
            JsonNode row = change.get(change.hasNonNull("after") ? "after" : "before");
            if (!row.isNull()) {
                values.add(row.path(column).textValue());
            }
        }
        return values;
    }
}
