package io.wakeline.cdc.debezium.scripted;

import io.wakeline.cdc.debezium.DebeziumSource;
import io.wakeline.cdc.debezium.scripted.ScriptedDriver.Answer;
import io.wakeline.cdc.spi.ChangeSource;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** SQL Server's statements and change table. */
public final class ScriptedSqlServer extends ScriptedServer {
    public static final int MAX = Integer.MAX_VALUE;

    private static final int LSN_BYTES = 10;
    private static final int DELETE = 1;
    private static final int INSERT = 2;
    private static final int OLD_ROW = 3;
    private static final int NEW_ROW = 4;

    public ScriptedSqlServer(Field... columns) {
        super(List.of(columns));
    }

    @Override
    public ChangeSource source() {
        return through(DebeziumSource::sqlServer, ";databaseName=shop");
    }

    @Override
    String catalog() {
        return "shop";
    }

    @Override
    Answer answer(Session session, String sql, List<Object> parameters) throws SQLException {
        if (sql.contains("cdc_data.")) {
            return changes(number(parameters.get(0)), number(parameters.get(parameters.size() - 1)));
        } else if (sql.contains("fn_cdc_get_max_lsn")) {
            session.snapshot = List.copyOf(rows);
            return Answer.row((Object) lsn(newestCopied(), LSN_BYTES));
        } else if (sql.contains("from [shop].[app].[t]")) {
            return select(session.snapshot);
        } else if (sql.contains("tablock")) {
            return lock(session);
        } else if (sql.contains("is_computed")) {
            return new Answer(
                    List.of(),
                    fields.stream()
                            .map(field -> List.<Object>of(
                                    field.name(),
                                    field.computed() ? 1 : 0,
                                    field.size() == MAX ? -1 : 8,
                                    captured.contains(field) ? 1 : 0))
                            .toList());
        } else if (sql.contains("captured_columns")) {
            return new Answer(
                    List.of(),
                    captured.stream()
                            .map(field -> List.<Object>of(1, field.name()))
                            .toList());
        } else if (sql.contains("count_big")) {
            return Answer.row(changes(number(parameters.get(0)), number(parameters.get(0)))
                    .rows()
                    .size());
        } else if (sql.contains("empty_scan_count")) {
            return ifCopied(parameters.get(0));
        } else if (sql.contains("fn_cdc_increment_lsn")) {
            return Answer.row((Object) lsn(number(parameters.get(0)) + 1, LSN_BYTES));
        }
        return fixed(sql);
    }

    private Answer fixed(String sql) throws SQLException {
        Map<String, Answer> answers = new LinkedHashMap<>();
        answers.put("getdate()", now());
        answers.put("max(start_lsn)", Answer.row((Object) lsn(newestCopied(), LSN_BYTES)));
        answers.put("min(start_lsn)", Answer.row((Object) lsn(pruned() + 1, LSN_BYTES)));
        answers.put("max(__$start_lsn)", Answer.row((Object) lsn(newestCopied(), LSN_BYTES)));
        answers.put("ordered_change_tables", Answer.row("APP", "T", "APP_T", 1, lsn(pruned() + 1, LSN_BYTES)));
        answers.put("quotename(capture_instance", Answer.row("cdc.[APP_T_CT]"));
        answers.put("is_cdc_enabled", Answer.row("111"));
        answers.put("recovery_fork_guid", Answer.row("fork"));
        answers.put("from sys.databases", Answer.row("shop"));
        answers.put("sysdatetimeoffset()", Answer.row(OffsetDateTime.now(ZoneOffset.UTC)));
        List.of("start_lsn between", "sp_cdc_help_jobs", "dm_cdc_log_scan_sessions", "set lock_timeout")
                .forEach(part -> answers.put(part, Answer.NONE));
        return answers.entrySet().stream()
                .filter(answer -> sql.contains(answer.getKey()))
                .findFirst()
                .orElseThrow(() -> new SQLException("The script lacks: " + sql))
                .getValue();
    }

    /** A statement that changes keys has all its deletes before its inserts, and each pair shares a sequence value. */
    private Answer changes(long from, long to) {
        List<List<Object>> found = new ArrayList<>();
        for (Commit commit :
                copied().filter(each -> each.lsn() >= from && each.lsn() <= to).toList()) {
            List<List<Object>> inserts = new ArrayList<>();
            for (Write write : commit.writes()) {
                boolean inPlace = write.before() != null
                        && write.after() != null
                        && write.before().get(0).equals(write.after().get(0));
                if (write.before() != null) {
                    found.add(change(commit, write, inPlace ? OLD_ROW : DELETE));
                }
                if (write.after() != null) {
                    (inPlace || write.before() == null ? found : inserts)
                            .add(change(commit, write, inPlace ? NEW_ROW : INSERT));
                }
            }
            found.addAll(inserts);
        }
        List<String> labels = new ArrayList<>(List.of("__$start_lsn", "__$seqval", "__$operation", "__$update_mask"));
        captured.forEach(field -> labels.add(field.name()));
        return new Answer(concat(labels, ""), found);
    }

    private List<Object> change(Commit commit, Write write, int operation) {
        List<Object> image = operation == DELETE || operation == OLD_ROW ? write.before() : write.after();
        List<Object> row = new ArrayList<>(List.of(
                lsn(commit.lsn(), LSN_BYTES),
                lsn(commit.lsn() - 15 + commit.writes().indexOf(write), LSN_BYTES),
                operation,
                new byte[] {-1}));
        for (int index = 0; index < captured.size(); index++) {
            boolean leftOut = captured.get(index).computed()
                    || (captured.get(index).size() == MAX
                            && operation == OLD_ROW
                            && Objects.equals(image.get(index), write.after().get(index)));
            row.add(leftOut || index >= image.size() ? null : image.get(index));
        }
        return concat(row, new Timestamp(commit.time()));
    }
}
