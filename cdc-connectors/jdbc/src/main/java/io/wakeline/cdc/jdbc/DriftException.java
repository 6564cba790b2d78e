package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;

/** The target does not hold what the changes before say that it does. */
final class DriftException extends WakelineException {
    DriftException(String finding, TableName source, Position position) {
        super(
                "The target has drifted from " + source + ": " + finding + ", at or after position " + position
                        + ". Put the row right as it was "
                        + "before that change, and start again. Or stop the instance, run cdc reset FILE --instance NAME --to end, and then cdc reload FILE --all");
    }
}
