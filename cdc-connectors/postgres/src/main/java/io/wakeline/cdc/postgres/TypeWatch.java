package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Declaration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Notices that a composite has gained a field or a domain has lost a constraint, before a change can rely on that. The
 * server does not describe a table again for either. One query covers all commits so far, and only tables with such a
 * type need it.
 */
final class TypeWatch {
    private final LiveCatalog catalog;
    private final Map<Long, List<Declaration.Part>> expected = new HashMap<>();
    private long checkedBefore;

    TypeWatch(LiveCatalog catalog, List<Attribute> columns, long checkedBefore) {
        this.catalog = catalog;
        this.checkedBefore = checkedBefore;
        columns.forEach(column -> expected.put(
                column.typeOid(),
                column.declaration().needs().stream()
                        .filter(part -> part.kind() != Declaration.Part.Kind.COLLATION)
                        .toList()));
    }

    boolean holdsAt(long commit) {
        if (expected.isEmpty() || commit < checkedBefore) {
            return true;
        }
        checkedBefore = catalog.flushed();
        return catalog.types(expected.keySet()).equals(expected);
    }
}
