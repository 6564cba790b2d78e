package io.wakeline.cdc.postgres;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.Survey;
import io.wakeline.cdc.spi.io.Fingerprints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges the tables that the catalog shows, for one session. */
record Surveyor(
        Database database, SourceSettings settings, SourceContext context, Publication publication, Setbacks setbacks) {
    /** A pattern passes over an extension's table, unless the log has it already. */
    boolean insistsOn(TableName table, TableTracker tracker) {
        return tracker.knows(table)
                || context.registration(table)
                        .flatMap(registration -> registration.table().exactName())
                        .isPresent();
    }

    Survey survey(List<Problem> ofServer, CatalogView view, Publication.Facts facts, TableTracker tracker) {
        List<TableSchema> tables = new ArrayList<>();
        Map<TableName, List<Problem>> refusals = new HashMap<>();
        Map<TableName, List<Problem>> omissions = new HashMap<>();
        view.tables().forEach((name, table) -> {
            tables.add(tracker.describe(table.shape()));
            TableCheck check = new TableCheck(
                    table,
                    context.registration(name).map(CaptureRegistration::columns).orElse(List.of()));
            refusals.put(
                    name,
                    Stream.concat(check.refusals(publication, facts, database).stream(), setbacks.of(name).stream())
                            .toList());
            omissions.put(
                    name,
                    Stream.of(
                                    check.heirs(heir -> view.tables().containsKey(heir) || context.excludes(heir)),
                                    check.largeObjects(() -> !settings.skipsLargeObjects() && hasLargeObjects()))
                            .flatMap(Optional::stream)
                            .toList());
        });
        refusals.values().removeIf(List::isEmpty);
        omissions.values().removeIf(List::isEmpty);
        List<String> fingerprint = database.query(Fingerprints.POSTGRES, row -> row.getString(1));
        return new Survey(ofServer, tables, refusals, omissions, tracker.origins(), fingerprint);
    }

    private boolean hasLargeObjects() {
        return !database.query("select from pg_largeobject_metadata limit 1", row -> true)
                .isEmpty();
    }
}
