package io.wakeline.cdc.rowstore;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.spi.RowStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteRowStoreTest {
    @TempDir
    Path folder;

    @Test
    void keysSortAsUnsignedBytesAndOnlyCommitsLast() throws IOException {
        Path odd = Files.createDirectory(folder.resolve("a b?c=d#e%20"));
        try (RowStore store = new SqliteRowStores().open(odd)) {
            List.of("\u00ff", "b", "a\0", "a", "c").forEach(key -> store.put(bytes(key), bytes("of " + key)));
            store.remove(bytes("b"), bytes("c"));
            store.commit();
            store.remove(bytes("a"));
            assertThat(store.get(bytes("a"))).isNull();
            store.rollback();
            assertThat(store.get(bytes("a"))).isEqualTo(bytes("of a"));
            store.put(bytes("c"), bytes("lost"));
        }
        try (RowStore store = new SqliteRowStores().open(odd)) {
            List<String> values = new ArrayList<>();
            store.scan(bytes("a"), bytes("\u00ff\0"), (key, value) -> values.add(new String(value, ISO_8859_1)));
            assertThat(values).containsExactly("of a", "of a\0", "of c", "of \u00ff");
        }
        assertThat(odd.resolve("rows.db")).isNotEmptyFile();
    }

    @Test
    void itAgreesWithASortedMapUnderRandomWork() {
        Random luck = new Random(1);
        TreeMap<String, String> committed = new TreeMap<>();
        TreeMap<String, String> model = new TreeMap<>();
        try (RowStore store = new SqliteRowStores().open(folder)) {
            for (int step = 0; step < 30_000; step++) {
                String key = Integer.toString(luck.nextInt(600));
                int fate = luck.nextInt(1000);
                if (fate == 0) {
                    store.commit();
                    committed = new TreeMap<>(model);
                } else if (fate == 1) {
                    store.rollback();
                    model = new TreeMap<>(committed);
                } else if (fate == 2) {
                    store.remove(bytes(key), bytes(key + "5"));
                    model.subMap(key, key + "5").clear();
                } else if (fate < 250) {
                    store.remove(bytes(key));
                    model.remove(key);
                } else if (fate < 500) {
                    model.put(key, Integer.toString(step).repeat(fate == 250 ? 1_000_000 : fate < 320 ? 400 : 1));
                    store.put(bytes(key), bytes(model.get(key)));
                } else {
                    assertThat(Arrays.equals(
                                    store.get(bytes(key)), model.containsKey(key) ? bytes(model.get(key)) : null))
                            .as("step %d", step)
                            .isTrue();
                }
            }
        }
    }

    @Test
    void whatIsRemovedLeavesTheFilesAndOnlyTheirOwnerReadsThem() throws IOException {
        try (RowStore store = new SqliteRowStores().open(folder)) {
            List.of("key", "shrunk", "range").forEach(key -> store.put(bytes(key), bytes("secret".repeat(2000))));
            store.commit();
            store.remove(bytes("key"));
            store.put(bytes("shrunk"), bytes("small"));
            store.remove(bytes("r"), bytes("s"));
            store.commit();
            for (String name : List.of("rows.db", "rows.db-journal")) {
                assertThat(Files.readString(folder.resolve(name), ISO_8859_1)).doesNotContain("secret");
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.resolve(name))))
                        .isEqualTo("rw-------");
            }
        }
    }

    @Test
    void rowsOfAKilobyteTakeLittleMoreThanThat() throws IOException {
        try (RowStore store = new SqliteRowStores().open(folder)) {
            IntStream.range(1000, 3000).forEach(key -> store.put(bytes(Integer.toString(key)), new byte[1050]));
            store.commit();
        }
        assertThat(Files.size(folder.resolve("rows.db"))).isLessThan(2000 * 1500);
    }

    @Test
    void aDamagedFileIsNamedWithTheWayOn() throws IOException {
        Files.writeString(folder.resolve("rows.db"), "no database".repeat(500));
        assertThatThrownBy(() -> new SqliteRowStores().open(folder))
                .hasMessageContainingAll("rows.db", "not a database", "delete its folder");
    }

    private static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }
}
