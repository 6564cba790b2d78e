package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.Handlers;
import java.util.Optional;
import java.util.function.Predicate;

/** A user's function for some notices. With no pattern, it hears of the tables that the other handlers read. */
public record NoticeHandler(
        Optional<TablePattern> tables, Predicate<TableNotice> wanted, Handlers.Handler<TableNotice> function) {
    boolean takes(TableNotice notice) {
        return wanted.test(notice) && tables.stream().allMatch(pattern -> pattern.matches(notice.table()));
    }
}
