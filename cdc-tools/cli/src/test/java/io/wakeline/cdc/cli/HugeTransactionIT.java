package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class HugeTransactionIT extends CommandFixture {
    private static final long ROWS = 5_000_000;

    @Test
    void fiveMillionRowsInOneTransactionPassThroughASmallHeap() throws IOException {
        heap = "-Xmx64m";
        db.run("create table t (id int primary key, v text)");
        TestDatabase replica = TestServer.shared().newDatabase();
        configure(LAKE.replace(
                "{lake:", "{replica: {sink: {type: jdbc, url: '" + replica.url() + "', user: postgres}}, lake:"));
        catchUp();
        db.run("insert into t select i, 'row number ' || i from generate_series(1, " + ROWS + ") i");
        catchUp();

        try (Stream<String> lines = Files.lines(cdc("extract").succeed().outFile())) {
            assertThat(lines.filter(line -> line.contains("\"transaction\":2,")).count())
                    .isEqualTo(ROWS);
        }
        AtomicLong next = new AtomicLong();
        readAvro(record ->
                assertThat((int) record.get("id") == next.incrementAndGet()).isTrue());
        assertThat(next).hasValue(ROWS);

        assertThat(replica.value("select count(*) from t")).isEqualTo(Long.toString(ROWS));

        heap = "-Xmx128m";
        configure("instances: {events: {sink: {type: kafka, topic: huge, properties: {bootstrap.servers: '"
                + TestBroker.shared().address() + "'}}}}");
        catchUp();
        AtomicLong messages = new AtomicLong();
        TestBroker.shared().drain("huge", record -> messages.incrementAndGet());
        assertThat(messages).hasValue(ROWS);
    }
}
