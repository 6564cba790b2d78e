package io.wakeline.cdc.iceberg.internal.index;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.avro.util.Utf8;
import org.junit.jupiter.api.Test;

class RowIndexTest {
    /** With enough keys for many splits, and with files that go while their entries are still there. */
    @Property(seed = "1", tries = 6)
    void findsWhatAMultimapFinds(@ForAll long seed, @ForAll boolean unique) throws IOException {

        Random random = new Random(seed);
        RowKey.Encoder keys = new RowKey.Encoder(unique);
        SetMultimap<Integer, RowIndex.Address<Integer>> expected = HashMultimap.create();
        try (KeyTable table =
                new KeyTable(FileChannel.open(Files.createTempFile("index", null), READ, WRITE, DELETE_ON_CLOSE))) {
            RowIndex<Integer> index = new RowIndex<>(table, unique);
            RowIndex<Integer> other = new RowIndex<>(table, unique);
            other.cover(0);
            for (int step = 0; step < 100_000; step++) {
                int file = step / 10_000;
                if (step % 10_000 == 0) {
                    index.cover(file);
                    index.forget(file - 3);
                    expected.values().removeIf(address -> address.file() == file - 3);
                }
                int id = !unique && random.nextInt(4) == 0 ? 0 : random.nextInt(30_000);
                RowKey key = keys.of(
                        new Object[] {id % 2 == 0 ? id : "a text too long to be held exactly " + id}, new int[] {0});
                other.add(key, 0, step);
                if (random.nextInt(3) == 0) {
                    RowIndex.Address<Integer> found = index.take(key);
                    assertThat(found == null ? !expected.containsKey(id) : expected.remove(id, found))
                            .isTrue();
                } else {
                    if (unique) {
                        expected.removeAll(id);
                    }
                    index.add(key, file, step);
                    expected.put(id, new RowIndex.Address<>(file, step));
                }
            }
        }
    }

    @Test
    void aKeyIsTheSameInEveryFormOfItsValuesAndDiffersOtherwise() {
        assertThat(keyOf(7, "ä", 1.5f)).isEqualTo(keyOf(7L, new Utf8("ä"), 1.5d));
        assertThat(List.of(
                        keyOf("a", "bc"),
                        keyOf("ab", "c"),
                        keyOf("", null),
                        keyOf(null, ""),
                        keyOf(null, null),
                        keyOf("", "")))
                .doesNotHaveDuplicates();
    }

    private static RowKey keyOf(Object... values) {
        return new RowKey.Encoder(true)
                .of(values, IntStream.range(0, values.length).toArray());
    }
}
