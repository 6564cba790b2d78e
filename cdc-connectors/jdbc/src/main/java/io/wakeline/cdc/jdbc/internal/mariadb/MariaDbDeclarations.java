package io.wakeline.cdc.jdbc.internal.mariadb;

import com.google.common.collect.Iterables;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.jdbc.internal.dialect.MySqlType;
import io.wakeline.cdc.jdbc.spi.Declarations;
import java.util.Optional;
import java.util.regex.Pattern;

/** Carries the declarations of a MySQL or MariaDB source over to a target of that family, in each column's definition. */
final class MariaDbDeclarations implements Declarations {

    /** Types that both servers have, with the same range of values. */
    private static final Pattern SAME_EVERYWHERE =
            Pattern.compile("(tiny|small|medium|big)?int|date|datetime|timestamp|time|(var)?binary|year|bit");

    /** The source's own type, where the target is sure to have it. Text gets the given character set and collation. */
    static Optional<String> typeOf(Column column, String exactText) {
        String spelled = column.declaration().database().equals(Declaration.MYSQL)
                ? column.declaration().type()
                : "";
        MySqlType type = MySqlType.of(spelled);
        if (type.name().endsWith("char") && type.numbers().get(0) > 0) {
            return Optional.of("varchar(" + type.numbers().get(0) + ")" + exactText);
        } else if (type.isKnownEnum()) {
            return Optional.of(spelled + exactText);
        }
        return Optional.of(spelled)
                .filter(unused -> SAME_EVERYWHERE.matcher(type.name()).matches());
    }

    @Override
    public Optional<String> clauses(Column column, String type) {
        Declaration declared = column.declaration();
        if (!declared.database().equals(Declaration.MYSQL)) {
            return Optional.empty();
        }
        return Optional.of((declared.notNull() ? "not null" : "null")
                + (declared.counter().isPresent()
                        ? " auto_increment"
                        : defaultClause(declared.defaultValue(), MySqlType.of(type))));
    }

    /**
     * MySQL requires parentheses around the default of a long text, and around any function call except the current
     * time.
     */
    private static String defaultClause(String given, MySqlType type) {
        if (given.isEmpty()) {
            return "";
        } else if (given.equals("now()") && type.name().matches("datetime|timestamp")) {
            return " default current_timestamp(" + Iterables.getFirst(type.numbers(), 0) + ")";
        }
        String value = type.name().matches("bit|year") ? given.replace("'", "") : given.replace("\\", "\\\\");
        return " default " + (type.name().startsWith("long") || given.endsWith("()") ? "(" + value + ")" : value);
    }
}
