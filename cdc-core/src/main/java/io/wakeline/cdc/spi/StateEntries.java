package io.wakeline.cdc.spi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable map from keys to bytes, which is stored in a {@link Checkpoint}.
 *
 * <pre>
 * in Base64: u8 format version, and deflated: list of: text key, bytes value
 * </pre>
 */
public final class StateEntries {
    public static final StateEntries EMPTY = new StateEntries(Map.of());

    private static final FormatVersion VERSION = new FormatVersion(1);

    /** ISO 8859-1 maps bytes to characters one to one, and a string is immutable and quick to compare. */
    private final Map<String, String> values;

    private final Supplier<String> text = Suppliers.memoize(this::encode);

    private StateEntries(Map<String, String> values) {
        this.values = values;
    }

    /** Returns the key's value, or empty if there is no such key. */
    public Optional<byte[]> get(String key) {
        return Optional.ofNullable(values.get(key)).map(value -> value.getBytes(ISO_8859_1));
    }

    /** Returns the keys, in no particular order. */
    public Set<String> keys() {
        return Collections.unmodifiableSet(values.keySet());
    }

    /** Returns a copy with these changes applied. An empty {@code Optional} removes its key. */
    public StateEntries with(Map<String, Optional<byte[]>> changes) {
        if (changes.isEmpty()) {
            return this;
        }
        Map<String, String> next = new HashMap<>(values);
        changes.forEach((key, value) -> next.compute(
                key,
                (same, old) -> value.map(bytes -> new String(bytes, ISO_8859_1)).orElse(null)));
        return new StateEntries(next);
    }

    /** The keys that were added, replaced or removed since {@code earlier}. */
    @SuppressWarnings("ReferenceEquality") // Only a shortcut.
    Set<String> changedSince(StateEntries earlier) {
        return this == earlier
                ? Set.of()
                : Sets.union(keys(), earlier.keys()).stream()
                        .filter(key -> !Objects.equals(values.get(key), earlier.values.get(key)))
                        .collect(Collectors.toSet());
    }

    static StateEntries parse(String text) {
        byte[] bytes = Base64.getDecoder().decode(text);
        VERSION.read(new ByteReader(bytes), "The checkpoint");
        try (InputStream inflated = new InflaterInputStream(new ByteArrayInputStream(bytes, 1, bytes.length - 1))) {
            ByteReader in = new ByteReader(inflated.readAllBytes());
            return new StateEntries(ImmutableMap.copyOf(
                    in.readAll(() -> Map.entry(in.readText(), new String(in.readSized(), ISO_8859_1)))));
        } catch (IOException damaged) {
            throw WakelineException.cannot("read the state in a checkpoint", damaged);
        }
    }

    String toText() {
        return text.get();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StateEntries that && values.equals(that.values);
    }

    @Override
    public int hashCode() {
        return values.size();
    }

    private String encode() {
        ByteWriter content = new ByteWriter();
        content.writeAll(new TreeMap<>(values).entrySet(), entry -> {
            content.writeText(entry.getKey());
            content.writeSized(entry.getValue().getBytes(ISO_8859_1));
        });
        ByteWriter out = new ByteWriter();
        VERSION.write(out);
        Deflater fastest = new Deflater(Deflater.BEST_SPEED);
        try (OutputStream deflated = new DeflaterOutputStream(out, fastest)) {
            deflated.write(content.array(), 0, content.size());
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        } finally {
            fastest.end();
        }
        return Base64.getEncoder().encodeToString(out.toByteArray());
    }
}
