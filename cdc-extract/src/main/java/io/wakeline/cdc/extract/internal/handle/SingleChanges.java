package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Handlers;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Makes a call of each change. Those of one row keep their order. */
public record SingleChanges(Handlers.Handler<List<Change>> function) implements Collector {
    @Override
    public void add(Change change, Calls calls) {
        calls.submit(new Call(function, List.of(change), Call.Unit.CHANGE), () -> keysOf(change));
    }

    private static List<Object> keysOf(Change change) {
        if (change.operation() == Operation.TRUNCATE || change.deletesTaggedRows()) {
            return List.of();
        }
        return change.schema().keyless() || change.schema().deferrableKey()
                ? List.of(change.table())
                : List.of(loosely(change.oldKey()), loosely(change.key()));
    }

    /** The source may take 1.0 and 1.00, or two letter cases, for one key. Keys that only look alike lose nothing but time. */
    private static List<Object> loosely(Row key) {
        List<Object> parts = new ArrayList<>(List.of(key.schema().table()));
        for (Cell cell : key) {
            parts.add(
                    cell.hasValue() && !cell.isSpecial() && cell.kind() == ValueKind.DECIMAL
                            ? cell.asDecimal().stripTrailingZeros()
                            : cell.toString().stripTrailing().toLowerCase(Locale.ROOT));
        }
        return parts;
    }
}
