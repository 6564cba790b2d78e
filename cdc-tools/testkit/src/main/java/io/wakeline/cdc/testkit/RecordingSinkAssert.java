package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Change;
import java.time.Duration;
import java.util.function.Predicate;
import org.assertj.core.api.AbstractAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ListAssert;

/** Assertions that return as soon as the expected changes have arrived, and fail if they have not after ten seconds. */
public final class RecordingSinkAssert extends AbstractAssert<RecordingSinkAssert, RecordingSink> {
    private Duration timeout = Duration.ofSeconds(10);

    RecordingSinkAssert(RecordingSink sink) {
        super(sink, RecordingSinkAssert.class);
    }

    /** Sets how long an assertion waits before it fails. The default is ten seconds. */
    public RecordingSinkAssert within(Duration time) {
        timeout = time;
        return this;
    }

    /**
     * Waits for this many changes, asserts that no more have arrived by then, and returns assertions on the list of
     * changes.
     */
    public ListAssert<Change> receives(int count) {
        return Assertions.assertThat(actual.await(timeout, changes -> changes.size() >= count))
                .hasSize(count);
    }

    /** Waits for exactly these changes, each written as {@code update public.orders {id=1, status=paid}}. */
    public RecordingSinkAssert receivesExactly(String... expected) {
        Assertions.assertThat(actual.await(timeout, changes -> changes.size() >= expected.length))
                .map(change -> change.operation() + " " + change.table() + " " + change.row())
                .containsExactly(expected);
        return this;
    }

    /** Waits for a change that matches the predicate. */
    public RecordingSinkAssert receivesOneThat(Predicate<Change> fits) {
        Assertions.assertThat(actual.await(timeout, changes -> changes.stream().anyMatch(fits)))
                .anyMatch(fits);
        return this;
    }
}
