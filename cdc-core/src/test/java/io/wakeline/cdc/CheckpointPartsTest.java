package io.wakeline.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointParts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CheckpointPartsTest {
    private static final Checkpoint PLACE = Checkpoint.at(Position.endOf(new LogId(1), 2, 3), new byte[] {4});

    private final Map<String, String> stored = new HashMap<>();
    private String head = "start";

    private CheckpointParts.Update store(CheckpointParts parts, Checkpoint checkpoint) {
        CheckpointParts.Update update = parts.update(checkpoint, () -> stored);
        stored.keySet().removeAll(update.removed());
        stored.putAll(update.written());
        head = update.head();
        return update;
    }

    private static Checkpoint with(Checkpoint checkpoint, Checkpoint.Owner owner, String key, int size) {
        byte[] value = new byte[Math.max(0, size)];
        new Random(size).nextBytes(value);
        return checkpoint.withState(
                owner,
                checkpoint.state(owner).with(Map.of(key, Optional.of(value).filter(any -> size >= 0))));
    }

    @Test
    void whatWasStoredIsReadBackThroughAnyChangesAndOpenings() {
        Random random = new Random(1);
        CheckpointParts parts = new CheckpointParts();
        Checkpoint checkpoint = PLACE;
        for (int step = 0; step < 100; step++) {
            int size = List.of(-1, -1, 0, 10, 500_000).get(random.nextInt(5));
            checkpoint = with(
                    checkpoint,
                    random.nextBoolean() ? Checkpoint.Owner.SOURCE : Checkpoint.Owner.INSTANCE,
                    "kéy " + random.nextInt(3),
                    size);
            store(parts, checkpoint);
            CheckpointParts reopened = new CheckpointParts();

            assertThat(reopened.read(head, () -> stored)).isEqualTo(checkpoint);
            assertThat(stored.values()).allMatch(part -> part.length() <= 256 << 10);
            parts = random.nextBoolean() ? parts : reopened;
        }
        assertThat(Checkpoint.parse(checkpoint.toString())).isEqualTo(checkpoint);
    }

    @Test
    void aCommitWritesOnlyTheEntriesThatHaveChanged() {
        CheckpointParts parts = new CheckpointParts();
        Checkpoint two = with(with(PLACE, Checkpoint.Owner.SOURCE, "a", 9), Checkpoint.Owner.SOURCE, "b", 9);

        assertThat(store(parts, two).written()).hasSize(2);
        assertThat(store(parts, two).written()).isEmpty();
        assertThat(store(parts, with(two, Checkpoint.Owner.SOURCE, "b", 8)).written())
                .hasSize(1);
        assertThat(head).hasSizeLessThan(60);
        store(parts, Checkpoint.START);
        assertThat(stored).isEmpty();
    }

    @Test
    void aCheckpointThatWasStoredWholeGoesOnInPartsAndLeftoversGo() {
        Checkpoint checkpoint = with(PLACE, Checkpoint.Owner.INSTANCE, "a", 9);
        stored.put("leftover-0", "x");
        CheckpointParts parts = new CheckpointParts();
        store(parts, parts.read(checkpoint.toString(), () -> stored));

        assertThat(new CheckpointParts().read(head, () -> stored)).isEqualTo(checkpoint);
    }

    @Test
    void aMissingPartIsAnError() {
        store(new CheckpointParts(), with(PLACE, Checkpoint.Owner.INSTANCE, "a", 9));

        assertThatThrownBy(() -> new CheckpointParts().read(head, Map::of))
                .hasMessageContaining("has 1 parts, and the target holds 0");
    }
}
