package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Against a broker with TLS, SASL and ACLs. */
class SecuredKafkaTest {
    private static final String TABLE = "shop.items";
    private static final TableSchema ITEMS =
            TableSchema.builder(TABLE).column("id", ValueKind.INT32).key("id").build();
    private static TestBroker broker;
    private static Admin admin;

    @RegisterExtension
    final EmbeddedLogger cdc =
            EmbeddedLogger.create(source -> source.createTable(ITEMS).insert(TABLE, 1), logger -> {});

    private final String prefix =
            "t" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".";

    @BeforeAll
    static void start() throws IOException {
        broker = TestBroker.secured();
        admin = Admin.create(Map.of("bootstrap.servers", broker.address()));
    }

    @AfterAll
    static void close() {
        admin.close();
    }

    private KafkaSink.Builder sink() {
        KafkaSink.Builder sink = KafkaSink.builder("").topicPrefix(prefix).property("transactional.id", prefix + "id");
        broker.login().forEach(sink::property);
        return sink;
    }

    private List<String> check(KafkaSink.Builder sink) {
        cdc.awaitCaughtUp();
        return Pipeline.builder(cdc.directory())
                .readFrom(cdc.log())
                .publish("instance0", sink.build())
                .check()
                .instances()
                .get(0)
                .problems();
    }

    private void allow(ResourceType type, String name, PatternType pattern, AclOperation... operations)
            throws Exception {
        List<AclBinding> bindings = Stream.of(operations)
                .map(operation -> new AclBinding(
                        new ResourcePattern(type, name, pattern),
                        new AccessControlEntry("User:cdc", "*", operation, AclPermissionType.ALLOW)))
                .toList();
        admin.createAcls(bindings).all().get();
        await().until(() ->
                admin.describeAcls(AclBindingFilter.ANY).values().get().containsAll(bindings));
    }

    /** Those that the manual requires of every sink. */
    private void allowAll() throws Exception {
        allow(ResourceType.TOPIC, prefix, PatternType.PREFIXED, AclOperation.CREATE, AclOperation.WRITE);
        allow(ResourceType.TOPIC, prefix + "wakeline-checkpoint-", PatternType.PREFIXED, AclOperation.READ);
        allow(ResourceType.TRANSACTIONAL_ID, prefix + "id", PatternType.LITERAL, AclOperation.WRITE);
    }

    @Test
    void aCheckAndARunNameEveryMissingAclAndThoseOfTheManualAreEnough() throws Exception {
        String[] missing = {
            "on topic " + prefix + TABLE,
            "on topic " + prefix + "wakeline-checkpoint-",
            "on topic " + prefix + "wakeline-schemas",
            "on transactional id " + prefix + "id"
        };
        assertThat(String.join("\n", check(sink()))).contains(missing);
        assertThatThrownBy(Publisher.builder(cdc.log()).name("refused").sink(sink().build())::runBatch)
                .hasMessageContainingAll(missing);

        allowAll();
        assertThat(check(sink())).isEmpty();
        assertThat(admin.listTopics().names().get()).noneMatch(topic -> topic.startsWith(prefix));
        cdc.publish(sink().build());
        cdc.awaitCaughtUp();

        KafkaDecoder decoder = KafkaDecoder.fromKafka(Map.of("bootstrap.servers", broker.address()));
        assertThat(broker.records(prefix))
                .map(record -> decoder.decode(record).orElseThrow().get("id"))
                .containsExactly(1);
        assertThat(admin.listTopics().names().get()).noneMatch(topic -> topic.startsWith("wakeline"));
        ConfigResource schemas = new ConfigResource(ConfigResource.Type.TOPIC, prefix + "wakeline-schemas");
        assertThat(admin.describeConfigs(List.of(schemas))
                        .all()
                        .get()
                        .get(schemas)
                        .entries())
                .as("hosted clusters refuse other settings")
                .filteredOn(entry -> entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
                .map(ConfigEntry::name)
                .containsExactly("cleanup.policy");
    }

    @Test
    void aCheckpointTopicThatIsNotCompactedIsRefusedThoughItsSettingsCannotBeRead() throws Exception {
        allowAll();
        cdc.awaitCaughtUp();
        Topics.create(
                admin,
                new NewTopic(
                        prefix + "wakeline-checkpoint-"
                                + cdc.log().state().orElseThrow().id() + "--instance0",
                        1,
                        (short) 1));
        cdc.publish(sink().build());

        assertThatThrownBy(cdc::awaitCaughtUp).hasMessageContaining("its cleanup.policy must be compact");
    }

    @Test
    @Tag("slow")
    void aTruncateOfACompactedTopicNamesTheAclsThatItNeeds() throws Exception {
        allowAll();
        Topics.create(admin, Topics.compacted(prefix + "db." + TABLE));
        cdc.awaitCaughtUp();
        cdc.source().begin().truncate(TABLE).commit();
        cdc.awaitCaughtUp();
        Runnable run = () -> Publisher.builder(cdc.log())
                .name("compacted")
                .sink(sink().debezium(DebeziumFormat.json().replacing("db")).build())
                .runBatch();

        assertThatThrownBy(run::run).hasMessageContainingAll("DESCRIBE_CONFIGS and READ", "skip(");
        allow(ResourceType.TOPIC, prefix, PatternType.PREFIXED, AclOperation.DESCRIBE_CONFIGS);
        assertThatThrownBy(run::run).hasMessageContainingAll("lacks the ACL [READ]", "skip(");
        allow(ResourceType.TOPIC, prefix, PatternType.PREFIXED, AclOperation.READ);
        run.run();
        assertThat(broker.records(prefix)).map(record -> record.value() == null).containsExactly(false, true);
    }

    @Test
    void aCheckFindsATopicThatMayOnlyBeDescribed() throws Exception {
        admin.createTopics(List.of(new NewTopic("readonly", 1, (short) 1)))
                .all()
                .get();
        allowAll();
        allow(ResourceType.TOPIC, "readonly", PatternType.LITERAL, AclOperation.READ);

        assertThat(check(sink().topic("readonly")))
                .containsExactly("Kafka's user lacks the ACL [WRITE] on topic readonly");
    }

    @Test
    void anInstanceGoesOnAfterTheBrokerHasForgottenItsIdleId() throws Exception {
        allowAll();
        cdc.publish(sink().build());
        cdc.awaitCaughtUp();
        await().until(() -> admin.listTransactions().all().get().stream()
                .noneMatch(each -> each.transactionalId().startsWith(prefix)));

        cdc.source().insert(TABLE, 2);
        cdc.awaitCaughtUp();

        assertThat(broker.records(prefix))
                .map(record -> new String(record.key(), UTF_8))
                .containsExactly("{\"id\":1}", "{\"id\":2}");
    }

    @Test
    void aLoginThatCannotBeReadIsNotQuoted() {
        assertThat(
                        check(
                                sink().property(
                                                "sasl.jaas.config",
                                                "org.apache.kafka.common.security.plain.PlainLoginModule required username=cdc hunter2;")))
                .singleElement()
                .asString()
                .contains("sasl.jaas.config cannot be read")
                .doesNotContain("hunter2");
    }
}
