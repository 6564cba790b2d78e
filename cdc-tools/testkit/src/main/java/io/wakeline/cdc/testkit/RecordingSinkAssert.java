package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Change;
import java.time.Duration;
import java.util.function.Predicate;
import org.assertj.core.api.AbstractAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ListAssert;

/** Assertions that return as soon as the changes have arrived, and fail after ten seconds. */
public final class RecordingSinkAssert extends AbstractAssert<RecordingSinkAssert, RecordingSink> {
    private Duration patience = Duration.ofSeconds(10);

    RecordingSinkAssert(RecordingSink sink) {
        super(sink, RecordingSinkAssert.class);
    }

    /** Waits this long, and not ten seconds, before an assertion fails. */
    public RecordingSinkAssert within(Duration time) {
        patience = time;
        return this;
    }

    /** Waits for this many changes, requires that there are no more by then, and goes on with them. */
    public ListAssert<Change> receives(int count) {
        return Assertions.assertThat(actual.await(patience, changes -> changes.size() >= count))
                .hasSize(count);
    }

    /** Waits for exactly these changes, each written as {@code update public.orders {id=1, status=paid}}. */
    public RecordingSinkAssert receivesExactly(String... expected) {
        Assertions.assertThat(actual.await(patience, changes -> changes.size() >= expected.length))
                .map(change -> change.operation() + " " + change.table() + " " + change.row())
                .containsExactly(expected);
        return this;
    }

    /** Waits for a change that fits. */
    public RecordingSinkAssert receivesOneThat(Predicate<Change> fits) {
        Assertions.assertThat(actual.await(patience, changes -> changes.stream().anyMatch(fits)))
                .anyMatch(fits);
        return this;
    }
}
