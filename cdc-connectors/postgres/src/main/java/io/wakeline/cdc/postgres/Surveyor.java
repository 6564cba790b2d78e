package io.wakeline.cdc.postgres;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.Survey;
import io.wakeline.cdc.support.catalog.Fingerprints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Decides which of the catalog's tables can be captured, for one session. */
final class Surveyor {
    private final Database database;
    private final SourceSettings settings;
    private final SourceContext context;
    private final Publication publication;
    private final PublishFailures publishFailures;
    private Set<TableName> onlyInserts = Set.of();

    Surveyor(
            Database database,
            SourceSettings settings,
            SourceContext context,
            Publication publication,
            PublishFailures publishFailures) {
        this.database = database;
        this.settings = settings;
        this.context = context;
        this.publication = publication;
        this.publishFailures = publishFailures;
    }

    /** The event tables that the last survey accepted although they have no replica identity. */
    Set<TableName> onlyInserts() {
        return onlyInserts;
    }

    /**
     * Whether an extension's table is captured. Patterns skip it, so it must be registered by its exact name, or be in
     * the log already.
     */
    boolean insistsOn(TableName table, TableTracker tracker) {
        return tracker.knows(table)
                || context.registration(table)
                        .flatMap(registration -> registration.table().exactName())
                        .isPresent();
    }

    /** {@code needsNoIdentity} selects the tables for which publishing only inserts is enough. */
    Survey survey(
            List<Problem> ofServer,
            CatalogView view,
            Publication.Facts facts,
            TableTracker tracker,
            Predicate<TableShape> needsNoIdentity) {
        Set<TableName> warned = onlyInserts;
        onlyInserts = new HashSet<>();
        List<TableSchema> tables = new ArrayList<>();
        Map<TableName, List<Problem>> refusals = new HashMap<>();
        Map<TableName, List<Problem>> omissions = new HashMap<>();
        view.tables().forEach((name, table) -> {
            tables.add(tracker.describe(table.shape()));
            TableCheck check = new TableCheck(
                    table,
                    context.registration(name).map(CaptureRegistration::columns).orElse(List.of()));
            List<Problem> ofIdentity = check.lackOfIdentity(database.version());
            if (!ofIdentity.isEmpty() && needsNoIdentity.test(table.shape())) {
                onlyInserts.add(name);
                if (!warned.contains(name)) {
                    LoggerFactory.getLogger(Surveyor.class)
                            .warn(
                                    "Only the inserts of {} are captured while it, or a partition of it, has no primary key or other replica identity",
                                    name);
                }
                ofIdentity = List.of();
            }
            refusals.put(
                    name,
                    Stream.of(
                                    ofIdentity,
                                    check.refusals(publication, facts, database),
                                    publishFailures.of(name).stream().toList())
                            .flatMap(List::stream)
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
