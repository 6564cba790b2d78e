package io.wakeline.cdc.examples;

import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.testkit.SinkContract;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class JmsSinkTest extends SinkContract {
    private static final EmbeddedActiveMQ BROKER = new EmbeddedActiveMQ();
    private static final ActiveMQConnectionFactory FACTORY = new ActiveMQConnectionFactory("vm://0");

    private final String queue = "changes." + UUID.randomUUID();

    @BeforeAll
    static void startBroker() throws Exception {
        BROKER.setConfiguration(new ConfigurationImpl()
                        .setPersistenceEnabled(false)
                        .setSecurityEnabled(false)
                        .setJMXManagementEnabled(false)
                        .addAcceptorConfiguration("in-vm", "vm://0")
                        .addAddressSetting("#", new AddressSettings().setMaxDeliveryAttempts(-1)))
                .start();
    }

    @AfterAll
    static void stopBroker() throws Exception {
        BROKER.stop();
    }

    @Override
    protected ChangeSink newSink() {
        return new JmsSink(FACTORY, queue);
    }

    @Override
    protected List<String> read(String column) throws Exception {
        List<String> lines = new ArrayList<>();
        try (JMSContext jms = FACTORY.createContext()) {
            for (var messages = jms.createBrowser(jms.createQueue(queue)).getEnumeration();
                    messages.hasMoreElements(); ) {
                lines.add(((Message) messages.nextElement()).getBody(String.class));
            }
        }
        return JournalSinkTest.column(lines, column);
    }
}
