package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceLease;
import java.time.Duration;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OwnershipTest {
    @Test
    void aProcessThatLosesItsLeaseJustAfterAskingChangesNothing() {
        LogId log = LogId.random();
        try (TestDatabase db = TestServer.shared().newDatabase();
                SourceLease heir = db.source().build().lease(log);
                Database stale = new Connections(settingsOf(db.url())).connect()) {
            Ownership paused = new Ownership(log, heir::tryAcquire);

            assertThatThrownBy(() ->
                            paused.execute(stale, () -> stale.execute("select pg_sleep(5); create publication stale")))
                    .isInstanceOf(RetryableException.class);
            assertThat(db.values("select pubname from pg_publication")).isEmpty();
        }
    }

    static SourceSettings settingsOf(String url) {
        Properties properties = new Properties();
        properties.setProperty("user", "postgres");
        return new SourceSettings(url, properties, null, null, false, false, Set.of(), Duration.ofMinutes(1), null);
    }
}
