package io.wakeline.cdc.mysql;

import io.wakeline.cdc.RowBuilder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Decodes a character set exactly as the server does, by asking the server once for each character. */
final class TableDecoder implements Charsets.Decoder {
    private static final int ASCII = 128;

    private final String charset;
    private final Function<List<byte[]>, List<String>> server;
    private final List<String> single;
    private final boolean keepsAscii;
    private final Map<Integer, String> wide = new ConcurrentHashMap<>();

    TableDecoder(String charset, Function<List<byte[]>, List<String>> server) {
        this.charset = charset;
        this.server = server;
        this.single = server.apply(IntStream.range(0, 2 * ASCII)
                .mapToObj(code -> new byte[] {(byte) code})
                .toList());
        this.keepsAscii =
                IntStream.range(0, ASCII).allMatch(code -> single.get(code).equals(Character.toString(code)));
    }

    @Override
    public void add(byte[] bytes, int start, int length, RowBuilder row) {
        int at = start;
        while (at < start + length && bytes[at] >= 0) {
            at++;
        }
        if (keepsAscii && at == start + length) {
            row.addBytes(bytes, start, length);
        } else {
            Charsets.Decoder.super.add(bytes, start, length, row);
        }
    }

    @Override
    public String decode(byte[] bytes) {
        StringBuilder text = new StringBuilder(bytes.length);
        for (int at = 0; at < bytes.length; ) {
            int length = Math.min(bytes.length - at, lengthAt(bytes, at));
            byte[] character = Arrays.copyOfRange(bytes, at, at + length);
            text.append(
                    length == 1
                            ? single.get(bytes[at] & 0xff)
                            : wide.computeIfAbsent(
                                    (int) new Wire(character).big(length),
                                    code -> server.apply(List.of(character)).get(0)));
            at += length;
        }
        return text.toString();
    }

    private int lengthAt(byte[] bytes, int at) {
        int lead = bytes[at] & 0xff;
        return lead < ASCII
                ? 1
                : switch (charset) {
                    case "sjis", "cp932" -> lead >= 0xa1 && lead <= 0xdf ? 1 : 2;
                    case "ujis", "eucjpms" -> lead == 0x8f ? 3 : 2;
                    case "gb18030" -> at + 1 < bytes.length && bytes[at + 1] >= '0' && bytes[at + 1] <= '9' ? 4 : 2;
                    case "big5", "euckr", "gb2312", "gbk" -> 2;
                    default -> 1;
                };
    }
}
