package io.wakeline.cdc.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Someone deletes a topic, or gives it more partitions. */
@Tag("slow")
class ChangedTopicsTest extends PostgresToKafka {
    @BeforeEach
    void createTable() {
        db.run("create table t (id int primary key, n int); insert into t select generate_series(1, 30), 0");
    }

    private void grow(String name) throws Exception {
        admin.createPartitions(Map.of(name, NewPartitions.increaseTo(5))).all().get();
        await().until(() ->
                Topics.describe(admin, name).orElseThrow().partitions().size() == 5);
    }

    private void deleteCheckpoints() throws Exception {
        delete(admin.listTopics().names().get().stream()
                .filter(name -> name.startsWith(prefix + "wakeline-checkpoint-"))
                .findFirst()
                .orElseThrow());
    }

    @Test
    void addedPartitionsMoveNoKeyAndAreUsedAfterAReload() throws Exception {
        createCompacted(topic);
        run(withSchemas());
        grow(topic);
        db.run("delete from t where id > 20");
        run(withSchemas());
        assertThat(compacted(topic).keySet()).hasSize(20).allMatch(key -> key.charAt(0) < '3');

        reload();
        run(withSchemas());
        assertThat(compacted(topic).keySet()).hasSize(20).anyMatch(key -> key.charAt(0) >= '3');
    }

    @Test
    void anOutboxUsesAddedPartitionsOnlyOnceItIsToldTo() throws Exception {
        tables = CaptureRegistration.of("public.events").eventsOnly();
        db.run("create table events (id serial primary key, aggregatetype text, aggregateid text, payload text)");
        String events = prefix + "outbox.event.a";
        String insert =
                "insert into events (aggregatetype, aggregateid, payload) select 'a', generate_series(1, 30), ''";
        KafkaSink.Builder sink = sink().outbox(Outbox.of());
        run(sink);
        db.run(insert);
        run(sink);
        grow(events);
        db.run(insert);
        run(sink);
        assertThat(compacted(events)).hasSize(30);

        db.run(insert);
        run(sink.partitions(5));
        assertThat(broker.records(events)).map(ConsumerRecord::partition).contains(3, 4);

        delete(events);
        db.run(insert);
        run(sink);
        assertThat(broker.records(events)).hasSize(30);
    }

    @Test
    void aDeletedTopicIsReportedAndAReloadFillsIt() throws Exception {
        String[] said = {"Topic " + topic + " was deleted", ".reload(\"public.t\")"};
        run(withSchemas());
        delete(topic);
        assertThat(String.join(
                        "\n", pipeline(withSchemas()).check().instances().get(0).problems()))
                .contains(said);
        db.run("update t set n = 1 where id = 1");
        assertThatThrownBy(() -> run(withSchemas())).hasMessageContainingAll(said);

        reload();
        run(withSchemas());
        assertThat(compacted(topic)).hasSize(30);
    }

    @Test
    void aTopicThatIsCreatedAgainUnderARunningInstanceIsNoticed() throws Exception {
        try (Pipeline running = pipeline(sink()).start()) {
            running.awaitCaughtUp(PATIENCE);
            delete(topic);
            admin.createTopics(List.of(new NewTopic(topic, 3, (short) 1))).all().get();
            db.run("update t set n = 1 where id = 1");

            assertThatThrownBy(() -> running.awaitCaughtUp(PATIENCE))
                    .hasMessageContaining("Topic " + topic + " was deleted");
        }
        assertThat(broker.records(topic)).isEmpty();
    }

    @Test
    void aLostDirectoryIsNoticedAndRecoveryDeletesTheKeysThatAreGone() throws Exception {
        createCompacted(topic);
        run(withSchemas());
        db.close();
        DurableFiles.deleteTree(folder.resolve("data"));
        db.run("delete from t where id > 20");

        assertThatThrownBy(() -> run(withSchemas())).hasMessageContainingAll("instance kafka", "recover()");
        pipeline(withSchemas()).recover();
        run(withSchemas());
        assertThat(compacted(topic)).hasSize(20);
    }

    @Test
    void aLostCheckpointTopicSendsNothingTwice() throws Exception {
        run(sink());
        deleteCheckpoints();
        db.run("insert into t values (31, 0)");
        try (Pipeline running = pipeline(sink()).start()) {
            running.awaitCaughtUp(PATIENCE);
            deleteCheckpoints();
            db.run("insert into t values (32, 0)");
            running.awaitCaughtUp(PATIENCE);
        }

        assertThat(broker.records(topic)).hasSize(32);
    }

    @Test
    void aCheckRefusesTablesWhoseTopicsAreTheSameToKafka() {
        tables = CaptureRegistration.of("*.*").wholeRows();
        db.run(
                "create schema a; create schema a_b; create table a.b_c (id int primary key); create table a_b.c (id int primary key)");

        assertThat(pipeline(sink().debezium(DebeziumFormat.json().replacing("shop")))
                        .check()
                        .instances()
                        .get(0)
                        .problems())
                .singleElement()
                .asString()
                .contains("a.b_c", "a_b.c", "the same to Kafka");
    }
}
