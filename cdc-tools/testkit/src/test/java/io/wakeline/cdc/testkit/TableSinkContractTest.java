package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.spi.TableSink;
import java.util.Collection;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A sink with every ability passes the contract with no load but those asked for, and each mistake is caught at its own step. */
class TableSinkContractTest extends TableSinkContract {
    private MemoryTables target = new MemoryTables(MemoryTables.Mistake.NONE);

    @Override
    protected TableSink newSink() {
        return target;
    }

    @Override
    protected Collection<Map<String, Object>> read(String table) {
        return target.read(table);
    }

    @Override
    protected long seed() {
        return Long.getLong("seed", 1);
    }

    @Test
    void aSinkThatCanFollowEverythingIsLoadedOnlyOnRequest() throws Exception {
        staysEqualThroughEveryKindOfChange();

        // One for each table's creation, and the reload.
        assertThat(target.calls).filteredOn("hide all rows"::equals).hasSize(4);
    }

    @ParameterizedTest
    @CsvSource({
        "IGNORES_NULLS, after NULLS",
        "WIPES_UNSENT_VALUES, 'UNSENT_VALUES|CHANGED_KEYS'",
        "LOSES_VALUES_WITH_THE_KEY, after CHANGED_KEYS",
        "IGNORES_DROPS, after DROPPED_COLUMN",
        "IGNORES_RENAMES, 'RENAMED_COLUMN|SWAPPED_NAMES'",
        "IGNORES_DEFAULTS, after NEW_COLUMN_WITH_DEFAULT",
        "IGNORES_TRUNCATES, after TRUNCATE",
        "IGNORES_PARTITIONS, after DROPPED_PARTITION",
        "IGNORES_CASCADED_UPDATES, after CASCADES",
        "SHOWS_A_PART_OF_A_LOAD, sees a part of"
    })
    @Tag("slow")
    void catches(MemoryTables.Mistake mistake, String finding) {
        target = new MemoryTables(mistake);

        assertThatThrownBy(this::staysEqualThroughEveryKindOfChange).hasMessageFindingMatch(finding);
    }

    @Test
    void catchesACheckpointThatRunsAheadOfItsRows() {
        target = new MemoryTables(MemoryTables.Mistake.STORES_ITS_CHECKPOINT_EARLY);

        assertThatThrownBy(this::staysEqualThroughCrashes).hasMessageContaining("in the target, after");
    }
}
