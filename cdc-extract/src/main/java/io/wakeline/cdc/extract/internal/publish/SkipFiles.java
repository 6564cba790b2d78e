package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.support.storage.Checksummed;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The entries of an instance's state that record the change it stopped on, and the changes to skip. A skip request is
 * the stopped-at entry, moved to another key.
 *
 * <pre>
 * u32 CRC32C, u32 length, u8 format version, text id, text description
 * </pre>
 */
record SkipFiles(ConsumerFolder folder) {
    private static final FormatVersion VERSION = new FormatVersion(1);
    private static final String STOPPED_AT = "stopped-at";
    private static final String SKIP = "skip-";

    /** A change to skip: an id that its instance recognizes, and a description that contains no row values. */
    record Request(String key, String id, String description) {}

    /**
     * Requests a skip of the change that the instance stopped on, and returns its description. Empty if there is no
     * such change.
     */
    Optional<String> request() {
        return folder.state().get(STOPPED_AT).map(bytes -> {
            // A request that is interrupted and repeated gets the same key. Identical changes get different keys, since
            // their descriptions include their positions.
            String key = SKIP + UUID.nameUUIDFromBytes(bytes);
            folder.state().put(key, bytes);
            folder.state().remove(STOPPED_AT);
            return read(key, bytes).description();
        });
    }

    void stoppedAt(String id, Change change) {
        folder.state().put(STOPPED_AT, Checksummed.wrap(out -> {
            VERSION.write(out);
            out.writeText(id);
            out.writeText(change.toString());
        }));
    }

    /** Called when the instance starts: clears the stopped-at entry, and returns the skip requests. */
    List<Request> take() {
        folder.state().remove(STOPPED_AT);
        return folder.state().keys(SKIP).stream()
                .flatMap(key -> folder.state().get(key).map(bytes -> read(key, bytes)).stream())
                .toList();
    }

    void forget(Request request) {
        folder.state().remove(request.key());
    }

    private Request read(String key, byte[] bytes) {
        Path file = folder.path().resolve(key);
        ByteReader in =
                Checksummed.unwrap(bytes).orElseThrow(() -> new WakelineException(file + " is damaged. Delete it"));
        VERSION.read(in, file);
        return new Request(key, in.readText(), in.readText());
    }
}
