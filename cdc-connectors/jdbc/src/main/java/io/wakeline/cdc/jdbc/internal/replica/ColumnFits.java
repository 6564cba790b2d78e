package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.sql.SQLException;
import java.util.Optional;

/** The one rule for what is written: a pair of types is known to be exact, or each value is checked, or the column is refused. */
public final class ColumnFits {

    private ColumnFits() {}

    public static Fit of(Session session, TargetTable table, Column source, TargetColumn target) throws SQLException {
        Dialect dialect = session.dialect;
        if (dialect.alters(source.type(), target.type())) {
            return Fit.Known.NEVER;
        } else if (Conversions.isBinaryUuid(source.type(), target.type())) {
            return cell -> cell.byteLength() == Conversions.UUID_BYTES;
        }
        Optional<Fit> ofDialect = dialect.fit(session.connection(), table, source, target);
        if (ofDialect.isPresent()) {
            return ofDialect.get();
        } else if (target.type().kind() != ValueKind.OTHER) {
            return ValueRange.fit(source.type(), target.type());
        }
        return ValueRange.isNamed(target.type(), source.type().sourceName())
                        || ValueRange.isNamed(target.type(), dialect.typeOf(session.connection(), source.type(), false))
                ? Fit.Known.ALWAYS
                : Fit.Known.NEVER;
    }
}
