package io.wakeline.cdc.jdbc.internal.replica;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Placement;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.session.ForbiddenException;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds what a sink's start would refuse, and leaves the target as it is. */
final class TargetCheck {
    private static final String SQLITE = "jdbc:sqlite:";

    private TargetCheck() {}

    static List<String> ofConnection(Target target) {
        Optional<Path> file = newFile(target);
        if (file.isPresent()) {
            Path folder = requireNonNull(file.get().toAbsolutePath().getParent());
            return Files.isDirectory(folder)
                    ? DurableFiles.unwritable(folder).stream().toList()
                    : List.of("The folder " + folder + " does not exist");
        }
        try (Session session = target.connect()) {
            if (session.connection().isReadOnly()) {
                return List.of(target + " is read-only");
            }
            try {
                new Ledger(session, "").tryOut();
            } catch (SQLException failure) {
                return List.of(explained(session.translate(failure, "trying its own tables"), session, List.of()));
            } catch (ForbiddenException refusal) {
                return List.of(explained(refusal, session, List.of()));
            }
            return List.of();
        } catch (SQLException | WakelineException failure) {
            return List.of(String.valueOf(failure.getMessage()));
        }
    }

    static List<String> ofTables(Target target, SinkContext context, List<PlannedTable> tables) {
        List<String> problems = new ArrayList<>();
        // Treat any table outside this set as stale. It may be gone, though the instance has not seen that yet.
        Set<TableName> sources =
                tables.stream().map(table -> table.schema().table()).collect(Collectors.toSet());
        try (Session session = (newFile(target).isPresent() ? target.at(SQLITE + ":memory:") : target).connect()) {
            Ledger ledger = new Ledger(session, context.key());
            TableKeeper keeper = new TableKeeper(target, session, ledger, context);
            Map<String, Ledger.Entry> claims = new HashMap<>();
            try {
                boolean recorded = ledger.exists();
                for (PlannedTable table : tables) {
                    TableName name = target.nameOf(table.schema().table());
                    try {
                        Placement placement = table.schema().placement();
                        if (placement.isTagged()
                                && recorded
                                && keeper.describe(name).isPresent()) {
                            keeper.shared().requireFree(name, placement.taggedIn(table.schema()));
                        }
                        Ledger.Entry earlier = claims.get(session.dialect.quote(name));
                        if (earlier != null
                                && earlier.schema()
                                        .table()
                                        .equals(table.schema().table())) {
                            // Maps merge several tables into this one, which the instance has already checked.
                            continue;
                        }
                        Optional<Ledger.Entry> planned = Optional.ofNullable(
                                claims.putIfAbsent(session.dialect.quote(name), ledger.entryFor(table.schema())));
                        keeper.check(
                                table,
                                planned.isEmpty() && recorded
                                        ? keeper.claims()
                                                .claimOn(name, table.schema().table())
                                                .map(claim -> sources.contains(
                                                                claim.schema().table())
                                                        ? claim
                                                        : claim.asStale())
                                        : planned);
                    } catch (RetryableException lost) {
                        throw lost;
                    } catch (WakelineException refusal) {
                        problems.add(explained(refusal, session, List.of(name)));
                    } catch (SQLException failure) {
                        problems.add(
                                explained(session.translate(failure, "trying table " + name), session, List.of(name)));
                    }
                    session.rollback();
                }
            } catch (SQLException failure) {
                throw session.translate(failure, "trying its tables");
            }
        }
        return problems;
    }

    /** The SQLite file that connecting would create. */
    private static Optional<Path> newFile(Target target) {
        return Optional.of(target.url())
                .filter(url -> url.startsWith(SQLITE) && !url.contains(":memory:") && !url.contains("mode=memory"))
                .map(url -> Path.of(url.substring(SQLITE.length())
                        .replaceFirst("^file:", "")
                        .replaceFirst("\\?.*", "")))
                .filter(Files::notExists);
    }

    private static String explained(WakelineException failure, Session session, List<TableName> tables) {
        return String.valueOf(
                (failure instanceof ForbiddenException refusal ? session.withGrants(refusal, tables) : failure)
                        .getMessage());
    }
}
