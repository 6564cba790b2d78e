package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.extract.Handlers;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One call of a user's function.
 *
 * @param function takes the changes, or some of them after a failure
 */
public record Call(Handlers.Handler<List<Change>> function, List<Change> changes, Unit unit) {
    /** What a call is never cut inside of, when it is halved to find what fails. */
    public enum Unit {
        CHANGE,
        TRANSACTION
    }

    Call with(List<Change> some) {
        return new Call(function, some, unit);
    }

    /** None if it has only one unit. */
    List<Call> halves() {
        int[] cuts = IntStream.range(1, changes.size())
                .filter(index -> unit == Unit.CHANGE
                        || changes.get(index).transaction()
                                != changes.get(index - 1).transaction())
                .toArray();
        if (cuts.length == 0) {
            return List.of();
        }
        int middle = cuts[(cuts.length - 1) / 2];
        return List.of(with(changes.subList(0, middle)), with(changes.subList(middle, changes.size())));
    }

    long bytes() {
        return changes.stream().mapToLong(Call::sizeOf).sum();
    }

    static long sizeOf(Change change) {
        return (long) change.before().size() + change.after().size();
    }
}
