package io.wakeline.cdc.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.jdbc.JdbcHandlers;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** HikariCP's exception for an exhausted pool has no SQLSTATE. */
class ExhaustedPoolTest {
    private final TestDatabase db = TestServer.shared().newDatabase();
    private final HikariDataSource pool = new HikariDataSource();
    private final SinkContext context = new SinkContext(new LogId(1), "mine", Path.of("unused"));

    @BeforeEach
    void limitThePool() {
        pool.setJdbcUrl(db.url());
        pool.setUsername("postgres");
        pool.setMaximumPoolSize(1);
        pool.setConnectionTimeout(250);
    }

    @AfterEach
    void close() {
        pool.close();
        db.close();
    }

    private static void assertRetried(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(RetryableException.class);
    }

    @Test
    void sinksAndCheckpointsAreRetried() throws SQLException, IOException {
        LazyConnectionDataSourceProxy lazy = new LazyConnectionDataSourceProxy(pool);
        JdbcCheckpoints.Row row = JdbcCheckpoints.of(lazy).take(context);
        try (Connection held = pool.getConnection()) {
            for (ChangeSink sink : List.of(
                    JdbcSink.builder(pool).build(),
                    JdbcHandlers.builder(pool)
                            .on("public.t", Row.class, (event, connection) -> {})
                            .build())) {
                assertRetried(() -> sink.open(context));
                sink.close();
            }
            assertRetried(() -> JdbcCheckpoints.of(pool).take(context));
            assertRetried(() -> row.store(Checkpoint.START));
        }
        row.store(Checkpoint.START);
    }

    @Test
    void aTransactionalListenerIsRetriedAndNotBlamed() throws SQLException {
        JdbcTransactionManager manager = new JdbcTransactionManager(pool);
        TransactionTemplate second = new TransactionTemplate(manager);
        second.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        SpringTransaction transaction = new SpringTransaction(manager, pool);
        transaction.open(context);

        try (Connection held = pool.getConnection()) {
            assertRetried(() -> transaction.run(() -> {}));
        }
        assertRetried(() -> transaction.run(() -> second.executeWithoutResult(status -> {})));
        assertThat(transaction.run(() -> {})).isEmpty();
        transaction.close();
    }
}
