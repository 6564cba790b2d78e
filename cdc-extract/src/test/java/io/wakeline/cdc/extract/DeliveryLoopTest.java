package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static io.wakeline.cdc.logger.testing.QueueSource.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.PublisherTest.Store;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a sink is told to commit or abort. */
class DeliveryLoopTest extends LogFixture {
    private Publisher.Builder into(Store store) {
        catchUp();
        return Publisher.builder(log).sink(store).flushLatency(Duration.ofHours(1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    NONE              | [[1, 2, 3, 4, 5]]
                    AFTER_TRANSACTION | [[1, 2, 3], [4, 5]]
                    SOON              | [[1, 2], [3, 4], [5]]
                    NOW               | [[1, 2], [3, 4], [5]]
                    """)
    void aCommitFallsInsideATransactionOnlyIfTheSinkAsksForThat(CommitTiming.Need need, String commits) {
        Store store = new Store() {
            @Override
            public Need commitNeed() {
                return pending.size() >= 2 ? need : Need.NONE;
            }
        };
        source.insert(ORDERS, 1, 2, 3);
        source.insert(ORDERS, 4, 5);
        into(store).runBatch();

        assertThat(store.commits).hasToString(commits);
    }

    @Test
    void commitEveryCountsTransactions() {
        Store store = new Store();
        into(store).runBatch();
        source.insert(ORDERS, 1, 2, 3);
        source.insert(ORDERS, 4);
        source.insert(ORDERS, 5);
        into(store).commitEvery(2).runBatch();

        assertThat(store.commits).containsExactly(List.of(1, 2, 3, 4), List.of(5));
    }

    @Test
    void commitsAfterTheFlushLatencyWithoutBeingAsked() {
        Store store = new Store();
        try (Publisher publisher =
                into(store).flushLatency(Duration.ofMillis(10)).start()) {
            source.insert(ORDERS, 1);

            await().atMost(PATIENCE).until(() -> store.ids().equals(List.of(1)));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"true | [[1], [2]]", "false | [[1, 2]]"})
    void aSinkCanHaveItsCommitBeforeANotice(boolean wanted, String commits) {
        Store store = new Store() {
            @Override
            public boolean commitsBefore(TableNotice notice) {
                return wanted;
            }
        };
        source.insert(ORDERS, 1);
        source.commit(out -> {
            out.stale(ORDERS.table(), "doubt");
            out.insert(row(ORDERS, 2));
        });
        into(store).filter(change -> change.operation() == Operation.INSERT).runBatch();

        assertThat(store.commits).hasToString(commits);
    }

    @Test
    void aLostConnectionInsideATransactionAbortsAndCommitsNoPartOfIt() {
        class Failing extends Store {
            int aborts;

            @Override
            public void write(Change change) {
                super.write(change);
                if (pending.size() == 3 && aborts == 0) {
                    throw new RetryableException("Lost.");
                }
            }

            @Override
            public void abort() {
                aborts++;
            }
        }
        Failing store = new Failing();
        source.insert(ORDERS, 1);
        source.insert(ORDERS, 2, 3, 4);
        into(store).runBatch();

        assertThat(store.aborts).isOne();
        assertThat(store.commits).containsExactly(List.of(1, 2, 3, 4));
    }

    @Test
    void aSinkThatHasEverythingIsNotToldToCommitAgain() {
        class Counting extends Store {
            int calls;

            @Override
            public void commit(Checkpoint reached) {
                calls++;
                super.commit(reached);
            }
        }
        Counting store = new Counting();
        source.insert(ORDERS, 1);
        into(store).runBatch();
        int first = store.calls;
        into(store).runBatch();

        assertThat(store.calls).isEqualTo(first);
    }
}
