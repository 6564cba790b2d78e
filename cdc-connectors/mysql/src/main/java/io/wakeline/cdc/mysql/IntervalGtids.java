package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import io.wakeline.cdc.bytes.ByteWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** MySQL's GTID set: intervals of numbers for each server UUID and, from 8.3 on, for each tag. */
record IntervalGtids(SortedMap<String, ImmutableRangeSet<Long>> series) implements Gtids {
    private static final int DUMP_BY_GTID = 0x1e;
    private static final int UUID_LENGTH = 36;
    private static final Pattern SERIES =
            Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(:[a-z_][a-z0-9_]{0,31})?");

    /** The text is like {@code uuid:1-5:7:tag:1-2}. A tag holds for the intervals after it. Throws {@link IllegalArgumentException} if it has another form, such as MariaDB's. */
    static Gtids parse(String text) {
        IntervalGtids all = new IntervalGtids(new TreeMap<>());
        for (String entry : Splitter.on(',').trimResults().omitEmptyStrings().split(text.toLowerCase(Locale.ROOT))) {
            List<String> parts = Splitter.on(':').splitToList(entry);
            String name = parts.get(0);
            Preconditions.checkArgument(
                    parts.size() > 1 && !parts.contains(""), "Not a set of MySQL's GTIDs: %s", entry);
            for (String part : parts.subList(1, parts.size())) {
                if (Character.isDigit(part.charAt(0))) {
                    List<String> ends = Splitter.on('-').splitToList(part);
                    all = all.with(name, Long.parseLong(ends.get(0)), Long.parseLong(ends.get(ends.size() - 1)) + 1);
                } else {
                    name = parts.get(0) + ":" + part;
                }
            }
        }
        return all;
    }

    /**
     * From the event that opens each file, which has the form of {@link #encode}.
     *
     * <pre>
     * u64 count, or with tags: u8 1, u48 count, u8 1
     * each: UUID, with tags a varying length and the tag, u64 count, each: u64 first, u64 after the last
     * </pre>
     */
    static Gtids read(Wire in) {
        long header = in.little(8);
        boolean tagged = header >>> 56 != 0;
        IntervalGtids all = new IntervalGtids(new TreeMap<>());
        for (long left = tagged ? header << 8 >>> 16 : header; left > 0; left--) {
            String name = seriesOf(new UUID(in.big(8), in.big(8)), tagged ? in.text((int) in.varying()) : "");
            for (long intervals = in.little(8); intervals > 0; intervals--) {
                all = all.with(name, in.little(8), in.little(8));
            }
        }
        return all;
    }

    static String seriesOf(UUID server, String tag) {
        return tag.isEmpty() ? server.toString() : server + ":" + tag;
    }

    byte[] encode() {
        boolean tagged = series.keySet().stream().anyMatch(name -> name.length() > UUID_LENGTH);
        ByteWriter out = new ByteWriter();
        out.writeLong(Long.reverseBytes(tagged ? 1L << 56 | (long) series.size() << 8 | 1 : series.size()));
        series.forEach((name, numbers) -> {
            out.write(HexFormat.of().parseHex(name.substring(0, UUID_LENGTH).replace("-", "")));
            if (tagged) {
                byte[] tag =
                        name.substring(Math.min(name.length(), UUID_LENGTH + 1)).getBytes(US_ASCII);
                out.write(tag.length << 1);
                out.write(tag);
            }
            out.writeLong(Long.reverseBytes(numbers.asRanges().size()));
            for (Range<Long> interval : numbers.asRanges()) {
                out.writeLong(Long.reverseBytes(interval.lowerEndpoint()));
                out.writeLong(Long.reverseBytes(interval.upperEndpoint()));
            }
        });
        return out.toByteArray();
    }

    @Override
    public Gtids with(Gtid next) {
        return next.equals(Gtid.ANONYMOUS) ? this : with(next.series(), next.number(), next.number() + 1);
    }

    @Override
    public boolean contains(Gtid gtid) {
        return gtid.equals(Gtid.ANONYMOUS) || numbersOf(gtid.series()).contains(gtid.number());
    }

    @Override
    public boolean containsAll(Gtids other) {
        return ((IntervalGtids) other)
                .series.entrySet().stream()
                        .allMatch(each -> numbersOf(each.getKey()).enclosesAll(each.getValue()));
    }

    /** Builds the command itself, because the library's does not support tags. */
    @Override
    public void requestLog(Link link, long replicaId) {
        byte[] set = encode();
        ByteBuffer command = ByteBuffer.allocate(23 + set.length).order(ByteOrder.LITTLE_ENDIAN);
        command.put((byte) DUMP_BY_GTID)
                .putShort((short) 0)
                .putInt((int) replicaId)
                .putInt(0)
                .putLong(EventStream.FIRST_OFFSET)
                .putInt(set.length)
                .put(set);
        link.send(command.array());
    }

    @Override
    public String toString() {
        return series.entrySet().stream()
                .map(each -> each.getKey()
                        + each.getValue().asRanges().stream()
                                .map(interval -> ":" + interval.lowerEndpoint() + "-" + (interval.upperEndpoint() - 1))
                                .collect(Collectors.joining()))
                .collect(Collectors.joining(","));
    }

    private ImmutableRangeSet<Long> numbersOf(String name) {
        return series.getOrDefault(name, ImmutableRangeSet.of());
    }

    private IntervalGtids with(String name, long first, long afterLast) {
        if (first < 0
                || afterLast <= first
                || !(series.containsKey(name) || SERIES.matcher(name).matches())) {
            throw Wire.malformed("a GTID has a number or a tag that MySQL does not give out");
        }
        SortedMap<String, ImmutableRangeSet<Long>> all = new TreeMap<>(series);
        all.put(name, numbersOf(name).union(ImmutableRangeSet.of(Range.closedOpen(first, afterLast))));
        return new IntervalGtids(all);
    }
}
