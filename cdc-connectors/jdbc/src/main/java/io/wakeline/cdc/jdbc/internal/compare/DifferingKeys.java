package io.wakeline.cdc.jdbc.internal.compare;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Finds the keys whose rows differ, in rounds of bounded memory. Row hashes are summed by ranges of the keys' hashes,
 * so collations do not matter.
 */
final class DifferingKeys {
    private static final int RANGES = 1 << 18;
    private static final int ROWS_PER_ROUND = 100_000;

    /** One side's rows, by range. */
    private static final class Sums implements RowDigests.Visitor {
        final long[] sums = new long[RANGES];
        final int[] counts = new int[RANGES];

        @Override
        public void visit(List<String> values, long keyHash, long rowHash) {
            sums[rangeOf(keyHash)] += rowHash;
            counts[rangeOf(keyHash)]++;
        }
    }

    private final RowDigests digests;

    /** For each round that is left, the ranges that it reads key by key. */
    private final Deque<BitSet> rounds = new ArrayDeque<>();

    DifferingKeys(RowDigests digests) {
        this.digests = digests;
    }

    /** Reads the table on both sides, plans the rounds, and returns how many rows the source has. */
    long survey() throws IOException {
        RowDigests.Narrowed narrowed = digests.narrow().orElse(null);
        if (narrowed != null && narrowed.left() <= ROWS_PER_ROUND) {
            if (narrowed.left() > 0) {
                rounds.add(new BitSet());
                rounds.element().set(0, RANGES);
            }
            return narrowed.rows();
        }
        Sums source = new Sums();
        Sums target = new Sums();
        digests.scan(source, target);
        long size = ROWS_PER_ROUND;
        for (int range = 0; range < RANGES; range++) {
            if (source.sums[range] != target.sums[range]) {
                if (size >= ROWS_PER_ROUND) {
                    rounds.add(new BitSet());
                    size = 0;
                }
                rounds.getLast().set(range);
                size += source.counts[range] + target.counts[range];
            }
        }
        return narrowed != null
                ? narrowed.rows()
                : IntStream.of(source.counts).asLongStream().sum();
    }

    boolean hasNextRound() {
        return !rounds.isEmpty();
    }

    /** Reads both sides again. The keys are sorted, and the caller may remove some. */
    Set<String> nextRound() throws IOException {
        BitSet suspect = rounds.remove();
        Map<String, Long> keys = new ConcurrentHashMap<>();
        digests.scan(merging(suspect, keys, 1), merging(suspect, keys, -1));
        return new TreeSet<>(keys.keySet());
    }

    private RowDigests.Visitor merging(BitSet suspect, Map<String, Long> keys, int sign) {
        return (values, keyHash, rowHash) -> {
            if (suspect.get(rangeOf(keyHash))) {
                keys.merge(
                        digests.keyOf(values), sign * rowHash, (one, other) -> one + other == 0 ? null : one + other);
            }
        };
    }

    private static int rangeOf(long keyHash) {
        return (int) keyHash & (RANGES - 1);
    }
}
