package io.wakeline.cdc.debezium.scripted;

import io.debezium.jdbc.JdbcConfiguration;
import io.debezium.jdbc.JdbcConnection;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** A JDBC driver whose answers come from a {@link ScriptedServer}. It opens no socket. The host of its URL names the server. */
public final class ScriptedDriver implements JdbcConnection.ConnectionFactory {
    static final Map<String, ScriptedServer> SERVERS = new ConcurrentHashMap<>();

    /** What a query returns. */
    record Answer(List<String> labels, List<List<Object>> rows) {
        static final Answer NONE = new Answer(List.of(), List.of());

        static Answer row(Object... cells) {
            return new Answer(List.of(), List.of(Arrays.asList(cells)));
        }
    }

    private interface Calls {
        Object answer(String method, Object[] arguments) throws SQLException;
    }

    static {
        try {
            DriverManager.registerDriver(fake(Driver.class, (method, arguments) -> switch (method) {
                case "acceptsURL" -> arguments[0].toString().startsWith("jdbc:scripted:");
                case "connect" ->
                    arguments[0].toString().startsWith("jdbc:scripted:")
                            ? connect(arguments[0].toString().split("[/:;]+", -1)[2])
                            : null;
                default -> null;
            }));
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public Connection connect(JdbcConfiguration settings) {
        return connect(settings.getHostname());
    }

    private static Connection connect(String host) {
        ScriptedServer server = SERVERS.get(host);
        ScriptedServer.Session session = new ScriptedServer.Session();
        Connection[] self = new Connection[1];
        self[0] = fake(Connection.class, (method, arguments) -> switch (method) {
            case "createStatement", "prepareStatement", "prepareCall" ->
                statement(
                        server,
                        session,
                        arguments.length > 0 && arguments[0] instanceof String sql ? sql : "",
                        self[0]);
            case "getMetaData" ->
                fake(
                        DatabaseMetaData.class,
                        (question, about) -> question.matches(
                                        "get(Tables|Columns|PrimaryKeys|IndexInfo|TypeInfo|Catalogs|TableTypes)")
                                ? results(server.describe(question, about), server)
                                : question.equals("getSearchStringEscape") ? "\\" : null);
            case "getCatalog" -> server.catalog();
            case "isValid" -> true;
            case "setSavepoint" -> fake(Savepoint.class, (any, none) -> null);
            case "commit", "rollback", "close" -> server.end(session);
            default -> null;
        });
        return self[0];
    }

    private static Statement statement(
            ScriptedServer server, ScriptedServer.Session session, String prepared, Connection connection) {
        Map<Integer, Object> parameters = new TreeMap<>();
        ResultSet[] last = new ResultSet[1];
        return fake(CallableStatement.class, (method, arguments) -> {
            if (method.startsWith("set") && arguments.length >= 2) {
                parameters.put((Integer) arguments[0], arguments[1]);
            } else if (method.startsWith("execute")) {
                last[0] = results(
                        server.query(
                                session,
                                arguments.length > 0 ? (String) arguments[0] : prepared,
                                new ArrayList<>(parameters.values())),
                        server);
            }
            return method.equals("getConnection")
                    ? connection
                    : method.equals("executeQuery") || method.equals("getResultSet") ? last[0] : null;
        });
    }

    private static ResultSet results(Answer answer, ScriptedServer server) {
        int[] at = {-1};
        Object[] last = new Object[1];
        int width = answer.labels().isEmpty() && !answer.rows().isEmpty()
                ? answer.rows().get(0).size()
                : answer.labels().size();
        return fake(ResultSet.class, (method, arguments) -> {
            if (method.equals("next")) {
                if (++at[0] < answer.rows().size()) {
                    server.reading.accept(answer.rows().get(at[0]));
                }
                return at[0] < answer.rows().size();
            } else if (method.equals("getMetaData")) {
                return fake(ResultSetMetaData.class, (question, column) -> switch (question) {
                    case "getColumnCount" -> width;
                    case "getColumnName", "getColumnLabel" -> answer.labels().get((Integer) column[0] - 1);
                    // As the real driver does for a varchar(max).
                    case "getColumnType" -> Types.VARCHAR;
                    default -> null;
                });
            } else if (!method.startsWith("get") || arguments.length == 0) {
                return method.equals("wasNull") ? last[0] == null : null;
            }
            last[0] = answer.rows()
                    .get(at[0])
                    .get(
                            arguments[0] instanceof Integer index
                                    ? index - 1
                                    : answer.labels().indexOf(arguments[0]));
            return !method.equals("getString") || last[0] == null
                    ? last[0]
                    : last[0] instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : last[0].toString();
        });
    }

    /** A call that gets no answer returns zero, false or null. */
    private static <T> T fake(Class<T> type, Calls calls) {
        return type.cast(Proxy.newProxyInstance(
                ScriptedDriver.class.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    Object answer = method.getDeclaringClass() == Object.class
                            ? method.invoke(calls, arguments)
                            : calls.answer(method.getName(), arguments == null ? new Object[0] : arguments);
                    Class<?> returned = method.getReturnType();
                    return answer == null && returned.isPrimitive() && returned != void.class
                            ? Array.get(Array.newInstance(returned, 1), 0)
                            : answer;
                }));
    }
}
