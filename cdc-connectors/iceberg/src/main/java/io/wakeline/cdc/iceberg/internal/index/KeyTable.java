package io.wakeline.cdc.iceberg.internal.index;

import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/**
 * A hash table from 128-bit keys to long values, in a temporary file that is mapped into memory, so the heap does not grow with it. One
 * serves all tables of an open sink. Nothing in it outlasts the process.
 *
 * <p>It uses extendible hashing. The first bits of a key's hash pick a segment, and a full segment is split in two. Within a segment it
 * probes linearly.
 *
 * <p>The upper half of each value is the number of an <em>owner</em>, such as a data file. The entries of a released owner are dropped when
 * their segment is next full.
 */
public final class KeyTable implements Closeable {
    /** What {@link #get} and {@link #remove} return for a key with no entry. */
    static final long NONE = 0;

    private static final int SLOTS = 1 << 12;
    private static final int MAX_ENTRIES = SLOTS * 3 / 4;

    /** A slot is the two halves of the key, and the value. */
    private static final int WIDTH = 3;

    private static final int SEGMENT_BYTES = SLOTS * WIDTH * Long.BYTES;
    private static final int MAX_SEGMENTS_PER_MAPPING = 256;

    private static final class Segment {
        final LongBuffer slots;

        /** How many of the first bits of their hashes its keys have in common. */
        int depth;

        int entries;

        Segment(LongBuffer slots) {
            this.slots = slots;
        }
    }

    private final FileChannel file;
    private final long seed = ThreadLocalRandom.current().nextLong();
    private final BitSet owners = new BitSet();
    private final Deque<Segment> spare = new ArrayDeque<>();
    private final long[] moving = new long[SLOTS * WIDTH];
    private final long[] empty = new long[SLOTS * WIDTH];
    private Segment[] directory;
    private int depth;
    private int lastOwner;

    /** It takes over the file, which is empty. */
    public KeyTable(FileChannel file) throws IOException {
        this.file = file;
        directory = new Segment[] {newSegment()};
    }

    int newOwner() {
        owners.set(++lastOwner);
        return lastOwner;
    }

    void release(int owner) {
        owners.clear(owner);
    }

    static long valueOf(int owner, int number) {
        return (long) owner << Integer.SIZE | number;
    }

    static int ownerOf(long value) {
        return (int) (value >>> Integer.SIZE);
    }

    long get(long high, long low) {
        LongBuffer slots = segmentOf(hash(high, low)).slots;
        return slots.get(find(slots, high, low) * WIDTH + 2);
    }

    void put(long high, long low, long value) throws IOException {
        long hash = hash(high, low);
        while (segmentOf(hash).entries >= MAX_ENTRIES) {
            makeRoom(hash);
        }
        store(segmentOf(hash), high, low, value);
    }

    long remove(long high, long low) {
        Segment segment = segmentOf(hash(high, low));
        LongBuffer slots = segment.slots;
        int hole = find(slots, high, low);
        long removed = slots.get(hole * WIDTH + 2);
        if (removed == NONE) {
            return NONE;
        }
        // Later entries move back into the hole, or a search for them would stop at it.
        for (int slot = next(hole); slots.get(slot * WIDTH + 2) != NONE; slot = next(slot)) {
            int home = (int) hash(slots.get(slot * WIDTH), slots.get(slot * WIDTH + 1));
            if (((slot - home) & (SLOTS - 1)) >= ((slot - hole) & (SLOTS - 1))) {
                for (int part = 0; part < WIDTH; part++) {
                    slots.put(hole * WIDTH + part, slots.get(slot * WIDTH + part));
                }
                hole = slot;
            }
        }
        slots.put(hole * WIDTH + 2, NONE);
        segment.entries--;
        return removed;
    }

    /** Nothing may use the table afterwards. */
    @Override
    public void close() throws IOException {
        try (file) {
            // Java unmaps a file only in a garbage collection, and its disk space would stay in use until then.
            file.truncate(0);
        } catch (IOException stillMapped) {
            LoggerFactory.getLogger(KeyTable.class)
                    .debug("The index keeps its disk space until it is unmapped", stillMapped);
        }
    }

    private void store(Segment segment, long high, long low, long value) {
        int at = find(segment.slots, high, low) * WIDTH;
        segment.entries += segment.slots.get(at + 2) == NONE ? 1 : 0;
        segment.slots.put(at, high).put(at + 1, low).put(at + 2, value);
    }

    /** The slot that has the key, or else the free one where it belongs. */
    private int find(LongBuffer slots, long high, long low) {
        int slot = (int) hash(high, low) & (SLOTS - 1);
        while (slots.get(slot * WIDTH + 2) != NONE
                && (slots.get(slot * WIDTH) != high || slots.get(slot * WIDTH + 1) != low)) {
            slot = next(slot);
        }
        return slot;
    }

    /** Drops the segment's entries of released owners, and splits it unless that frees a third of them. */
    private void makeRoom(long hash) throws IOException {
        Segment full = segmentOf(hash);
        full.slots.get(0, moving);
        int kept = 0;
        for (int at = 0; at < moving.length; at += WIDTH) {
            if (owners.get(ownerOf(moving[at + 2]))) {
                System.arraycopy(moving, at, moving, kept++ * WIDTH, WIDTH);
            }
        }
        if (kept > MAX_ENTRIES * 2 / 3) {
            split(full, hash);
        }
        full.slots.put(0, empty);
        full.entries = 0;
        for (int at = 0; at < kept * WIDTH; at += WIDTH) {
            store(segmentOf(hash(moving[at], moving[at + 1])), moving[at], moving[at + 1], moving[at + 2]);
        }
    }

    /** Points the second half of the segment's range in the directory at a new segment. */
    private void split(Segment full, long hash) throws IOException {
        Segment sibling = newSegment();
        if (full.depth == depth) {
            Segment[] halved = directory;
            directory = new Segment[2 * halved.length];
            Arrays.setAll(directory, index -> halved[index / 2]);
            depth++;
        }
        int range = 1 << (depth - full.depth);
        int start = indexOf(hash) & -range;
        Arrays.fill(directory, start + range / 2, start + range, sibling);
        sibling.depth = ++full.depth;
    }

    private Segment newSegment() throws IOException {
        if (spare.isEmpty()) {
            long start = file.size();
            int count = (int) Math.min(start / SEGMENT_BYTES + 1, MAX_SEGMENTS_PER_MAPPING);
            // Writing the zeros reports a full disk as an IOException. A write to a mapped hole would crash the thread
            // instead.
            byte[] zeros = new byte[SEGMENT_BYTES];
            for (int index = 0; index < count; index++) {
                DurableFiles.write(file, start + (long) index * SEGMENT_BYTES, zeros, SEGMENT_BYTES);
            }
            ByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, start, (long) count * SEGMENT_BYTES);
            for (int index = 0; index < count; index++) {
                spare.add(new Segment(mapped.slice(index * SEGMENT_BYTES, SEGMENT_BYTES)
                        .order(ByteOrder.nativeOrder())
                        .asLongBuffer()));
            }
        }
        return spare.remove();
    }

    private Segment segmentOf(long hash) {
        return directory[indexOf(hash)];
    }

    private int indexOf(long hash) {
        return (int) (hash >>> Integer.SIZE >>> (Integer.SIZE - depth));
    }

    private static int next(int slot) {
        return (slot + 1) & (SLOTS - 1);
    }

    private long hash(long high, long low) {
        return mix(mix(high ^ seed) + low);
    }

    /** Spreads each bit of the input over the whole result. */
    private static long mix(long bits) {
        long once = (bits ^ (bits >>> 32)) * 0x9e3779b97f4a7c15L;
        long twice = (once ^ (once >>> 29)) * 0x9e3779b97f4a7c15L;
        return twice ^ (twice >>> 32);
    }
}
