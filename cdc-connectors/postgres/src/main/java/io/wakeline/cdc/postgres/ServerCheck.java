package io.wakeline.cdc.postgres;

import com.google.common.base.Joiner;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.RetryableException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Finds what keeps a server or a role from being captured at all, before anything is created. */
final class ServerCheck {
    private static final int OLDEST_VERSION = 14;

    private static final String FACTS = """
            select quote_ident(current_user) as role, quote_ident(current_database()) as database,
                   current_setting('wal_level') = 'logical' as logical,
                   r.rolsuper or r.rolreplication or exists (
                       select from pg_roles g where g.rolname = 'rds_replication' and pg_has_role(g.oid, 'member')
                   ) as replicates,
                   has_database_privilege(current_database(), 'create') as creates,
                   r.rolsuper or r.rolconnlimit not between 0 and 2 as connects,
                   (select count(*) from pg_replication_slots where not starts_with(slot_name, ?)) + 1 as slots_needed,
                   current_setting('max_replication_slots')::int as slots,
                   (select count(*) from pg_stat_replication) + 1 as senders_needed,
                   current_setting('max_wal_senders')::int as senders
              from pg_roles r where r.rolname = current_user""";

    private ServerCheck() {}

    static void requireSupported(Database database) {
        if (database.version() < OLDEST_VERSION) {
            throw new WakelineException(
                    "PostgreSQL " + database.version() + " is too old. Upgrade to " + OLDEST_VERSION + " or later");
        }
    }

    static List<Problem> problems(Database database, Connections connections, SourceSettings settings, String slot) {
        List<Problem> problems = database.queryOne(FACTS, facts -> problems(facts, settings), slot);
        if (problems.isEmpty()) {
            try {
                connections.connectForReplication().close();
            } catch (WakelineException refused) {
                problems.add(Problem.of(
                        "A replication connection cannot be opened. Connect to the server itself, not through a pooler, and check its pg_hba.conf. "
                                + refused.getMessage()));
            }
        }
        return problems;
    }

    private static List<Problem> problems(ResultSet facts, SourceSettings settings) throws SQLException {
        List<Problem> problems = new ArrayList<>();
        if (!facts.getBoolean("logical")) {
            problems.add(restart("wal_level is not logical", "wal_level = logical"));
        }
        String role = facts.getString("role");
        if (!facts.getBoolean("replicates")) {
            problems.add(Problem.of("Role " + role + " may not replicate", "ALTER ROLE " + role + " REPLICATION"));
        }
        if (!facts.getBoolean("connects")) {
            problems.add(Problem.of(
                    "Role " + role + " may not open the three connections that a load needs",
                    "ALTER ROLE " + role + " CONNECTION LIMIT 5"));
        }
        if (settings.publication() == null && !facts.getBoolean("creates")) {
            problems.add(Problem.of(
                    "Role " + role + " may not create a publication, and the source names no existing publication",
                    "GRANT CREATE ON DATABASE " + facts.getString("database") + " TO " + role));
        }
        List<Problem> shortages = new ArrayList<>();
        if (facts.getInt("slots") < facts.getInt("slots_needed")) {
            shortages.add(
                    restart("No replication slot is free", "max_replication_slots = " + facts.getInt("slots_needed")));
        }
        if (facts.getInt("senders") < facts.getInt("senders_needed")) {
            shortages.add(
                    restart("No WAL sender is free", "max_wal_senders = " + (facts.getInt("senders_needed") + 1)));
        }
        if (settings.group() != null && problems.isEmpty() && !shortages.isEmpty()) {
            // A temporary slot comes free when another process ends, as in a rolling deploy.
            throw new RetryableException(Joiner.on(". ").join(shortages) + ".");
        }
        problems.addAll(shortages);

        return problems;
    }

    private static Problem restart(String finding, String setting) {
        return Problem.of(finding + ". The new setting needs a restart of the server", "ALTER SYSTEM SET " + setting);
    }
}
