package io.wakeline.cdc.testing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A file or folder of a {@link SimulatedDisk}: what programs see, what is surely on disk, and what lies between. */
final class Inode {
    /** A write that is not synced; with no bytes, a truncation. */
    static final class Write {
        final int offset;
        final byte[] bytes;

        Write(int offset, byte[] bytes) {
            this.offset = offset;
            this.bytes = bytes;
        }
    }

    /** Bytes that grow. */
    static final class Content {
        byte[] bytes = new byte[0];
        int size;

        void apply(Write write) {
            if (write.bytes == null) {
                Arrays.fill(bytes, Math.min(size, write.offset), size, (byte) 0);
                size = Math.min(size, write.offset);
                return;
            }
            size = Math.max(size, write.offset + write.bytes.length);
            if (size > bytes.length) {
                bytes = Arrays.copyOf(bytes, size + size / 2);
            }
            System.arraycopy(write.bytes, 0, bytes, write.offset, write.bytes.length);
        }

        Content copy() {
            Content copy = new Content();
            copy.bytes = Arrays.copyOf(bytes, size);
            copy.size = size;
            return copy;
        }
    }

    final boolean folder;
    Content seen = new Content();
    Content durable = new Content();
    final List<Write> unsynced = new ArrayList<>();

    Inode(boolean folder) {
        this.folder = folder;
    }

    void write(Write write) {
        seen.apply(write);
        unsynced.add(write);
    }

    void sync() {
        unsynced.forEach(durable::apply);
        unsynced.clear();
    }

    Inode copy() {
        Inode copy = new Inode(folder);
        copy.seen = seen.copy();
        copy.durable = durable.copy();
        copy.unsynced.addAll(unsynced);
        return copy;
    }

    /** Each unsynced write is kept, dropped, cut short, or kept up to a point and garbage from there. */
    Inode afterPowerCut(Random luck) {
        Inode survivor = new Inode(folder);
        survivor.durable = durable.copy();
        for (Write write : unsynced) {
            int fate = luck.nextInt(6);
            if (fate < 3 || (fate < 5 && write.bytes == null)) {
                if (fate > 0) {
                    survivor.durable.apply(write);
                }
            } else if (fate < 5) {
                int intact = luck.nextInt(write.bytes.length + 1);
                byte[] torn = Arrays.copyOf(write.bytes, fate == 3 ? intact : write.bytes.length);
                IntStream.range(intact, torn.length).forEach(index -> torn[index] = (byte) luck.nextInt());
                survivor.durable.apply(new Write(write.offset, torn));
            }
        }
        survivor.seen = survivor.durable.copy();
        return survivor;
    }
}
