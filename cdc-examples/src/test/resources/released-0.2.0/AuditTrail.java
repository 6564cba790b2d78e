import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.JdbcHandlers;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.io.Sql;
import java.nio.file.Path;
import javax.sql.DataSource;

/** Records each change of an account, and who made it, exactly once. */
public final class AuditTrail {
    private AuditTrail() {}

    public record Message(String content) {}

    public static Pipeline start(Path directory, PostgresSource.Builder source, DataSource audit) {
        ChangeSink handlers = JdbcHandlers.builder(audit)
                .on("wakeline.messages", Message.class, (event, connection) -> {
                    String commit = event.change().source().position();
                    Sql.update(
                            connection,
                            "insert into actors values (?, ?)",
                            commit,
                            event.row().content());
                })
                .on("public.accounts", Row.class, (event, connection) -> {
                    String commit = event.change().source().position();
                    String json = new String(new JsonEncoder().encode(event.change()), UTF_8);
                    Sql.update(connection, "insert into changes values (?, ?::jsonb)", commit, json);
                })
                .build();
        return Pipeline.builder(directory)
                .source(source.messages("audit").build())
                .register(CaptureRegistration.of("public.accounts").eventsOnly())
                .publish("audit", handlers)
                .start();
    }
}
