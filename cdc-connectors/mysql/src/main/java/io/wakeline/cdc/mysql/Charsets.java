package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.WakelineException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decoders for the server's character sets. Java's differ from most of them in a few characters, so those are decoded
 * by asking the server. Thread-safe.
 */
final class Charsets implements AutoCloseable {
    static final String BINARY = "binary";

    /** Turns one character set's bytes into text. */
    interface Decoder {
        String decode(byte[] bytes);

        default void add(byte[] bytes, int start, int length, RowBuilder row) {
            row.addText(decode(Arrays.copyOfRange(bytes, start, start + length)));
        }
    }

    private static final Decoder AS_IT_IS = new Decoder() {
        @Override
        public String decode(byte[] bytes) {
            return new String(bytes, UTF_8);
        }

        @Override
        public void add(byte[] bytes, int start, int length, RowBuilder row) {
            row.addBytes(bytes, start, length);
        }
    };

    private final Supplier<Link> links;
    private final Map<String, Decoder> decoders = new ConcurrentHashMap<>();
    private final Map<Integer, String> byCollation = new HashMap<>();
    private volatile @Nullable Link link;

    /** Connects only when it first needs to query the server. */
    Charsets(Supplier<Link> links) {
        this.links = links;
    }

    /** Servers call utf8mb3 either that or utf8. */
    static String canonical(String name) {
        return name.equals("utf8") ? "utf8mb3" : name;
    }

    /** The most bytes that a character can take. */
    static int widest(String charset) {
        return switch (charset) {
            case "utf8mb4", "utf16", "utf16le", "utf32", "gb18030" -> 4;
            case "utf8mb3", "ujis", "eucjpms" -> 3;
            case "ucs2", "sjis", "cp932", "big5", "euckr", "gb2312", "gbk" -> 2;
            default -> 1;
        };
    }

    Decoder named(String name) {
        return decoders.computeIfAbsent(name, unused -> switch (name) {
            case "utf8mb3", "utf8mb4", BINARY -> AS_IT_IS;
            case "ucs2", "utf16" -> bytes -> new String(bytes, UTF_16BE);
            case "utf16le" -> bytes -> new String(bytes, UTF_16LE);
            // Java's decoder would drop a leading U+FEFF.
            case "utf32" ->
                bytes -> {
                    int[] points = new int[bytes.length / Integer.BYTES];
                    ByteBuffer.wrap(bytes).asIntBuffer().get(points);
                    return new String(points, 0, points.length);
                };
            default -> new TableDecoder(name, characters -> convert(name, characters));
        });
    }

    synchronized String ofCollation(int id) {
        if (byCollation.isEmpty()) {
            // MariaDB's newer collations serve several character sets, and have their ids only in the second table.
            boolean shared = !link().rows(
                            "show columns from information_schema.collation_character_set_applicability like 'ID'")
                    .isEmpty();
            link().rows("select id, character_set_name from information_schema."
                            + (shared ? "collation_character_set_applicability" : "collations"))
                    .forEach(row -> byCollation.put(Integer.valueOf(row.get(0)), canonical(row.get(1))));
        }
        String name = byCollation.get(id);
        if (name == null) {
            throw new WakelineException("The binary log has the collation " + id + ", which the server does not list");
        }
        return name;
    }

    @Override
    public void close() {
        Optional.ofNullable(link).ifPresent(Link::close);
    }

    private synchronized List<String> convert(String charset, List<byte[]> characters) {
        return link().rows(characters.stream()
                        .map(character -> "convert(convert(" + Literals.bytes(character) + " using "
                                + Literals.name(charset) + ") using utf8mb4)")
                        .collect(Collectors.joining(", ", "select ", "")))
                .get(0);
    }

    private Link link() {
        Link open = link == null ? links.get() : link;
        link = open;
        return open;
    }
}
