import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A sink of one's own: a text file whose last line is the checkpoint, so that one rename commits both. */
public final class JournalSink implements ChangeSink {
    private final Path folder;
    private final List<String> lines = new ArrayList<>();
    private Path file;

    public JournalSink(Path folder) {
        this.folder = folder;
        this.file = folder;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext context) throws IOException {
        file = folder.resolve(context.key() + ".txt");
        lines.clear();
        if (!Files.exists(file)) {
            return Optional.of(Checkpoint.START);
        }
        lines.addAll(Files.readAllLines(file));
        return Optional.of(Checkpoint.parse(lines.remove(lines.size() - 1)));
    }

    @Override
    public void write(Change change) {
        lines.add(new String(new JsonEncoder().encode(change), UTF_8));
    }

    @Override
    public void commit(Checkpoint checkpoint) throws IOException {
        String text =
                Stream.concat(lines.stream(), Stream.of(checkpoint.toString())).collect(Collectors.joining("\n"));
        DurableFiles.replace(file, text.getBytes(UTF_8));
    }
}
