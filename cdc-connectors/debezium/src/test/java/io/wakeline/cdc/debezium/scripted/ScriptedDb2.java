package io.wakeline.cdc.debezium.scripted;

import io.wakeline.cdc.debezium.DebeziumSource;
import io.wakeline.cdc.debezium.scripted.ScriptedDriver.Answer;
import io.wakeline.cdc.spi.ChangeSource;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Db2's statements and change table. A read has no snapshot. */
public final class ScriptedDb2 extends ScriptedServer {
    private static final int LSN_BYTES = 16;

    public ScriptedDb2(Field... columns) {
        super(List.of(columns));
    }

    @Override
    public ChangeSource source() {
        return through(DebeziumSource::db2, "/SHOP");
    }

    @Override
    String catalog() {
        return null;
    }

    @Override
    Answer answer(Session session, String sql, List<Object> parameters) throws SQLException {
        byte[] newest = lsn(newestCopied(), LSN_BYTES);
        byte[] pruned = pruned() == 0 ? null : lsn(pruned(), LSN_BYTES);
        if (sql.contains("opcode")) {
            return changes(number(parameters.get(0)), number(parameters.get(1)));
        } else if (sql.contains("count(*)")) {
            return Answer.row(changes(number(parameters.get(0)), number(parameters.get(0)))
                    .rows()
                    .size());
        } else if (sql.matches("select .* from app\\.t")) {
            return select(List.copyOf(rows));
        } else if (sql.startsWith("lock table")) {
            return lock(session);
        } else if (sql.contains("synchtime >")) {
            return ifCopied(parameters.get(0));
        } else if (sql.contains("cd_new_synchpoint > ?")) {
            return newestCopied() > number(parameters.get(0))
                    ? Answer.row(1, "ASNCDC.CDC_APP_T", newest, pruned)
                    : Answer.NONE;
        }
        Map<String, Answer> answers = new LinkedHashMap<>();
        answers.put(
                "ibmsnap_prune_set",
                Answer.row(
                        newest,
                        copied().filter(commit -> !commit.writes().isEmpty())
                                .findFirst()
                                .map(commit -> lsn(commit.lsn(), LSN_BYTES))
                                .orElse(null),
                        pruned,
                        null));
        answers.put("max(t.synchpoint)", Answer.row((Object) newest));
        answers.put("max(ibmsnap_commitseq)", Answer.row((Object) newest));
        answers.put("select r.source_owner", Answer.row("APP", "T", "ASNCDC", "CDC_APP_T", newest, pruned, 1, 1, 1));
        answers.put("select cd_owner", Answer.row("ASNCDC", "CDC_APP_T"));
        answers.put("char(current timestamp)", now());
        answers.put("current server", Answer.row("SHOP"));
        answers.put("timestamp", Answer.row(new Timestamp(System.currentTimeMillis())));
        List.of("lock timeout", "where 0=1").forEach(part -> answers.put(part, Answer.NONE));
        return answers.entrySet().stream()
                .filter(answer -> sql.contains(answer.getKey()))
                .findFirst()
                .orElseThrow(() -> new SQLException("The script lacks: " + sql))
                .getValue();
    }

    /** An update is a delete and an insert, which the connector's query numbers 3 and 4. */
    private Answer changes(long from, long to) {
        List<List<Object>> found = new ArrayList<>();
        for (Commit commit :
                copied().filter(each -> each.lsn() >= from && each.lsn() <= to).toList()) {
            for (Write write : commit.writes()) {
                for (List<Object> image : Stream.of(write.before(), write.after())
                        .filter(Objects::nonNull)
                        .toList()) {
                    boolean old = image.equals(write.before());
                    int operation = (write.before() != null && write.after() != null ? 2 : 0) + (old ? 1 : 2);
                    List<Object> row = new ArrayList<>(List.of(
                            operation,
                            lsn(commit.lsn(), LSN_BYTES),
                            lsn(commit.lsn() - 15 + commit.writes().indexOf(write), LSN_BYTES),
                            old ? "D" : "I"));
                    row.addAll(image);
                    found.add(row);
                }
            }
        }
        return new Answer(List.of(), found);
    }
}
