package io.wakeline.cdc.mysql;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.RetryableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The server that a session has chosen, and its connection for queries. */
final class Server implements AutoCloseable {
    private static final String VARIABLES =
            "show global variables where variable_name in ('version', 'read_only', 'log_bin', 'binlog_format', 'binlog_row_image',"
                    + " 'binlog_row_metadata', 'gtid_mode', 'log_slave_updates', 'log_replica_updates', 'lower_case_table_names', 'server_id', 'server_uuid',"
                    + " 'innodb_read_only', 'innodb_native_foreign_keys', 'binlog_storage_engine', 'basedir')";

    /** Where its log ends, and the databases that it logs or leaves out. */
    record Status(long place, List<String> logged, List<String> ignored) {}

    private final SourceSettings settings;
    private final Link link;
    private final Map<String, String> variables = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final boolean mariaDb;
    private final String statusQuery;
    private boolean showsTriggers;

    private Server(SourceSettings settings, Link link) {
        this.settings = settings;
        this.link = link;
        readVariables();
        this.mariaDb = variable("version").contains("MariaDB");
        this.statusQuery = mariaDb || variable("version").matches("(5\\.|8\\.[01]\\.).*")
                ? "show master status"
                : "show binary log status";
    }

    /** Connects. If the URL has several hosts, takes the first that is not read-only. */
    static Server connect(SourceSettings settings) {
        List<HostAndPort> hosts = settings.address().hosts();
        RetryableException lack = new RetryableException("Every server of " + settings + " is read-only.");
        for (HostAndPort host : hosts) {
            Link link = null;
            try {
                link = new Link(settings, host);
                Server server = new Server(settings, link);
                if (hosts.size() == 1 || !server.isReadOnly()) {
                    link = null;
                    return server;
                }
            } catch (RetryableException lost) {
                lack = lost;
            } finally {
                Optional.ofNullable(link).ifPresent(Link::close);
            }
        }
        throw lack;
    }

    /** Packs a binlog file's number and an offset into a place, which is valid only on this server. */
    static long place(String file, long offset) {
        return Long.parseLong(file.substring(file.lastIndexOf('.') + 1)) << Integer.SIZE
                | Math.min(offset, 0xffffffffL);
    }

    Link link() {
        return link;
    }

    Link newLink() {
        return new Link(settings, link.host());
    }

    SourceSettings settings() {
        return settings;
    }

    Flavor flavor() {
        return mariaDb ? Flavor.MARIADB : Flavor.MYSQL;
    }

    boolean ignoresCaseOfTables() {
        return !variable("lower_case_table_names").equals("0");
    }

    /** From version 9.6 on, MySQL logs the rows that its foreign keys change, unless it is told to leave those to InnoDB. */
    boolean logsCascades() {
        return variable("innodb_native_foreign_keys").equals("OFF");
    }

    /** Whether consumers need do nothing about cascades. */
    boolean acceptsCascades() {
        return settings.consumersCascade() || logsCascades();
    }

    /** Amazon RDS deletes a binary log at once by default, whatever the server's own setting says. */
    Optional<String> retentionAdvice() {
        if (!variable("basedir").startsWith("/rdsdbbin")) {
            return Optional.empty();
        }
        String remedy =
                ". Run, with more hours than your longest outage: CALL mysql.rds_set_configuration('binlog retention hours', 72)";
        try {
            return link.rows(
                                    "select 1 from mysql.rds_configuration where name = 'binlog retention hours' and value > 0")
                            .isEmpty()
                    ? Optional.of(
                            "This RDS server keeps no binary log, so any pause of the logger leaves a gap" + remedy)
                    : Optional.empty();
        } catch (ServerRefusal denied) {
            return Optional.of("RDS keeps no binary log by default, and this user may not read that setting" + remedy);
        }
    }

    /** The id that distinguishes this server from the others in its replication topology. */
    String id() {
        return variable(mariaDb ? "server_id" : "server_uuid");
    }

    Status status(Link through) {
        List<String> row = through.rows(statusQuery).get(0);
        Splitter list = Splitter.on(',').omitEmptyStrings();
        return new Status(
                place(row.get(0), Long.parseLong(row.get(1))),
                list.splitToList(row.get(2)),
                list.splitToList(row.get(3)));
    }

    /** Every transaction that its binlog has or has had. */
    Gtids gtids(Link through) {
        return parse(through.text(mariaDb ? "select @@global.gtid_binlog_pos" : "select @@global.gtid_executed"));
    }

    Gtids parse(String text) {
        return mariaDb ? DomainGtids.parse(text) : IntervalGtids.parse(text);
    }

    /** Whether the user can see triggers, as of the last call of {@link #problems}. */
    boolean showsTriggers() {
        return showsTriggers;
    }

    /** If the URL has several hosts, throws a {@link RetryableException} once this host has become read-only. */
    void requireStillPrimary() {
        if (settings.address().hosts().size() > 1) {
            readVariables();
            if (isReadOnly()) {
                throw new RetryableException(
                        "The source " + link.host() + " has become read-only, so Wakeline will look for another host.");
            }
        }
    }

    /** Each setting and privilege that capture lacks. */
    List<Problem> problems() {
        requireStillPrimary();
        readVariables();
        List<Problem> problems = new ArrayList<>();
        if (!variable("log_bin").equals("ON")) {
            problems.add(
                    Problem.of("The server keeps no binary log. Put log_bin into its configuration, and restart it"));
        }
        if (!variable("binlog_storage_engine").isEmpty()) {
            problems.add(
                    Problem.of(
                            "The server keeps its binary log in a storage engine, where Wakeline cannot read it. Take binlog_storage_engine out of its configuration, and restart it"));
        }
        String set = mariaDb ? "SET GLOBAL " : "SET PERSIST ";
        for (List<String> needed : List.of(
                List.of("binlog_format", "ROW"),
                List.of("binlog_row_image", "FULL"),
                List.of("binlog_row_metadata", "FULL"))) {
            String found = variable(needed.get(0));
            if (found.isEmpty()) {
                problems.add(Problem.of("The server has no " + needed.get(0)
                        + ". This source needs MariaDB 10.5 or MySQL 8.0, or later"));
            } else if (!found.equals(needed.get(1))) {
                problems.add(Problem.of(
                        "The server's " + needed.get(0) + " is " + found + ", and has to be " + needed.get(1)
                                + (mariaDb ? ", also in its configuration" : ""),
                        set + needed.get(0) + " = '" + needed.get(1) + "'"));
            }
        }
        if (!mariaDb && !variable("gtid_mode").equals("ON")) {
            problems.add(Problem.of(
                    "The server's gtid_mode is " + variable("gtid_mode") + ", and has to be ON",
                    set + "enforce_gtid_consistency = ON",
                    set + "gtid_mode = OFF_PERMISSIVE",
                    set + "gtid_mode = ON_PERMISSIVE",
                    set + "gtid_mode = ON"));
        }
        if (isReadOnly()
                && List.of(variable("log_slave_updates"), variable("log_replica_updates"))
                        .contains("OFF")) {
            problems.add(
                    Problem.of(
                            "The server is read-only, as a replica is, and does not log what it replicates. Put log_slave_updates into its configuration, and restart it"));
        }
        List<String> grants = link.rows("show grants").stream()
                .map(row -> row.get(0))
                .filter(grant -> grant.contains(" ON *.* "))
                .toList();
        showsTriggers = grants.stream()
                .anyMatch(Pattern.compile("ALL PRIVILEGES|\\bTRIGGER\\b").asPredicate());
        if (Stream.of("REPLICATION (SLAVE|REPLICA)\\b", "REPLICATION CLIENT|BINLOG MONITOR|SUPER")
                .anyMatch(privilege -> grants.stream()
                        .noneMatch(
                                Pattern.compile("ALL PRIVILEGES|" + privilege).asPredicate()))) {
            String account = link.text("select current_user()");
            int at = account.lastIndexOf('@');
            problems.add(Problem.of(
                    "The user may not read the binary log",
                    "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + Literals.name(account.substring(0, at))
                            + "@" + Literals.name(account.substring(at + 1))));
        }
        return problems;
    }

    @Override
    public void close() {
        link.close();
    }

    /** MariaDB 12 has several kinds of read_only, and Aurora's readers have only InnoDB's. */
    private boolean isReadOnly() {
        return !variable("read_only").equals("OFF")
                || variable("innodb_read_only").equals("ON");
    }

    private void readVariables() {
        link.rows(VARIABLES).forEach(row -> variables.put(row.get(0), row.get(1)));
    }

    private String variable(String name) {
        return variables.getOrDefault(name, "");
    }
}
