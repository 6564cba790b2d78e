package io.wakeline.cdc.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.Base64;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores a checkpoint as a short head and named parts, so that a commit writes only the head and the parts that have
 * changed. Create a new {@code CheckpointParts} each time the sink is opened. Heads, names and parts are ASCII. A name
 * has at most 40 characters, and a part 256 KB.
 *
 * <pre>
 * head    a checkpoint with no state, ['#' the number of parts]; or all of a checkpoint's text
 * name    a hash of an entry's owner and key, '-', the number of the piece
 * part    one piece of, in Base64: text owner, text key, bytes value
 * </pre>
 */
public final class CheckpointParts {
    private static final int PIECE = 256 << 10;

    /** Reads all parts that the sink has stored, keyed by name. Called only if a checkpoint has state. */
    @FunctionalInterface
    public interface Reader<E extends Exception> {
        Map<String, String> readAll() throws E;
    }

    /**
     * The head and the changes to parts that one commit must store atomically.
     *
     * @param removed the names of the stored parts to delete. A part that is also in {@code written} is replaced
     */
    public record Update(String head, Set<String> removed, Map<String, String> written) {}

    /** The names of the stored parts; null until they are needed. */
    private @Nullable Set<String> names;

    /** The checkpoint whose state those parts hold. */
    private Checkpoint stored = Checkpoint.START;

    /** Rebuilds a checkpoint from its stored head and parts. */
    public <E extends Exception> Checkpoint read(String head, Reader<E> parts) throws E {
        int mark = head.indexOf('#');
        if (mark < 0) {
            return Checkpoint.parse(head);
        }
        Map<String, String> found = parts.readAll();
        if (found.size() != Integer.parseInt(head.substring(mark + 1))) {
            throw new WakelineException(
                    "The checkpoint has " + head.substring(mark + 1) + " parts, and the target holds " + found.size()
                            + ". Restore what was deleted there. To start afresh instead, delete the checkpoint too, and drop the instance");
        }
        Map<Checkpoint.Owner, Map<String, Optional<byte[]>>> state = new EnumMap<>(Checkpoint.Owner.class);
        for (String first : Sets.filter(found.keySet(), name -> name.endsWith("-0"))) {
            String hash = first.substring(0, first.length() - 1);
            ByteReader in = new ByteReader(Base64.getDecoder()
                    .decode(piecesOf(hash, found.keySet()).map(found::get).collect(Collectors.joining())));
            state.computeIfAbsent(Checkpoint.Owner.valueOf(in.readText()), owner -> new HashMap<>())
                    .put(in.readText(), Optional.of(in.readSized()));
        }
        names = new HashSet<>(found.keySet());
        stored = Checkpoint.parse(head.substring(0, mark));
        state.forEach((owner, entries) -> stored = stored.withState(owner, StateEntries.EMPTY.with(entries)));
        return stored;
    }

    /**
     * Returns the update that turns the checkpoint last read or updated into {@code next}. If storing the update fails,
     * reopen the sink.
     */
    public <E extends Exception> Update update(Checkpoint next, Reader<E> parts) throws E {
        if (names == null && !next.hasState()) {
            return new Update(next.toString(), Set.of(), Map.of());
        }
        // Stored parts that no head accounts for are left over from a lost checkpoint.
        Set<String> removed = new HashSet<>(names == null ? parts.readAll().keySet() : Set.of());
        Set<String> present = names == null ? new HashSet<>() : names;
        Map<String, String> written = new HashMap<>();
        for (Checkpoint.Owner owner : Checkpoint.Owner.values()) {
            for (String key : next.state(owner).changedSince(stored.state(owner))) {
                String hash = Hashing.sha256()
                                .hashString(owner + ":" + key, UTF_8)
                                .toString()
                                .substring(0, 32) + "-";
                piecesOf(hash, present).forEach(removed::add);
                List<String> pieces = next.state(owner)
                        .get(key)
                        .map(value -> pieces(owner, key, value))
                        .orElse(List.of());
                IntStream.range(0, pieces.size()).forEach(piece -> written.put(hash + piece, pieces.get(piece)));
            }
        }
        present.removeAll(removed);
        present.addAll(written.keySet());
        names = present;
        stored = next;
        return new Update(next.withoutState() + (present.isEmpty() ? "" : "#" + present.size()), removed, written);
    }

    private static Stream<String> piecesOf(String hash, Set<String> names) {
        return IntStream.iterate(0, piece -> names.contains(hash + piece), piece -> piece + 1)
                .mapToObj(piece -> hash + piece);
    }

    private static List<String> pieces(Checkpoint.Owner owner, String key, byte[] value) {
        ByteWriter out = new ByteWriter();
        out.writeText(owner.name());
        out.writeText(key);
        out.writeSized(value);
        return Splitter.fixedLength(PIECE).splitToList(Base64.getEncoder().encodeToString(out.toByteArray()));
    }
}
