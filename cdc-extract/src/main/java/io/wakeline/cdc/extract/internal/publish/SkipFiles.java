package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.spi.io.Checksummed;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.spi.io.FormatVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The files in an instance's folder that say on which change it has stopped, and which it is to skip. A request is the
 * first of those under another name.
 *
 * <pre>
 * u32 CRC32C, u32 length, u8 format version, text id, text description
 * </pre>
 */
public record SkipFiles(Path folder) {
    private static final FormatVersion VERSION = new FormatVersion(1);
    private static final String STOPPED_AT = "stopped-at";
    private static final String SKIP = "skip-";

    /** One change, by an id that its instance understands, and in words that show no value. */
    record Request(Path file, String id, String description) {}

    /** Turns the change on which it has stopped into one to skip, and describes that. Empty if there is none. */
    public Optional<String> request() {
        Path file = folder.resolve(SKIP + UUID.randomUUID());
        try {
            Files.move(folder.resolve(STOPPED_AT), file, StandardCopyOption.ATOMIC_MOVE);
            // Or a power cut could take back what the user was told is done.
            DurableFiles.syncDirectory(folder);
            return Optional.of(read(file).description());
        } catch (NoSuchFileException none) {
            return Optional.empty();
        } catch (IOException failure) {
            throw WakelineException.cannot("keep a request in " + folder, failure);
        }
    }

    void stoppedAt(String id, Change change) throws IOException {
        DurableFiles.replace(folder.resolve(STOPPED_AT), Checksummed.wrap(out -> {
            VERSION.write(out);
            out.writeText(id);
            out.writeText(change.toString());
        }));
    }

    /** For an instance that starts: it has stopped on nothing now. */
    List<Request> take() throws IOException {
        Files.deleteIfExists(folder.resolve(STOPPED_AT));
        List<Request> requests = new ArrayList<>();
        for (Path file : DurableFiles.list(folder)) {
            if (String.valueOf(file.getFileName()).startsWith(SKIP)) {
                requests.add(read(file));
            }
        }
        return requests;
    }

    void clear() throws IOException {
        for (Request request : take()) {
            Files.delete(request.file());
        }
    }

    private static Request read(Path file) throws IOException {
        ByteReader in = Checksummed.unwrap(Files.readAllBytes(file))
                .orElseThrow(() -> new WakelineException(file + " is damaged. Delete it"));
        VERSION.read(in, file);
        return new Request(file, in.readText(), in.readText());
    }
}
