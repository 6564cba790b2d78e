import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.JsonEncoder;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSRuntimeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends each change to a JMS queue as JSON, exactly once, with any provider's connection factory, such as IBM MQ's. The
 * checkpoint is the one message in a second queue, and is replaced in the same JMS transaction.
 */
public final class JmsSink implements ChangeSink {
    private static final long PATIENCE_MILLIS = 30_000;

    private final ConnectionFactory factory;
    private final String queue;
    private final JsonEncoder json = new JsonEncoder();
    private @Nullable JMSContext jms;
    private String key = "";
    private boolean hasCheckpoint;

    public JmsSink(ConnectionFactory factory, String queue) {
        this.factory = factory;
        this.queue = queue;
    }

    /** A checkpoint that a dead connection's transaction still holds cannot be seen, so an empty queue proves nothing. */
    @Override
    public Optional<Checkpoint> open(SinkContext context) throws IOException {
        key = context.key();
        Path marker = context.directory().resolve("has-committed-to-jms");
        Optional<String> stored = attempt(() -> {
            jms = factory.createContext(JMSContext.SESSION_TRANSACTED);
            Optional<String> text = takeCheckpoint(Files.exists(marker) ? PATIENCE_MILLIS : 200);
            jms().rollback();
            return text;
        });
        hasCheckpoint = stored.isPresent();
        if (!hasCheckpoint && Files.exists(marker)) {
            throw new RetryableException(
                    "The checkpoint in " + queue + ".checkpoint is held by another connection, or lost.");
        } else if (!hasCheckpoint) {
            commit(Checkpoint.START);
        }
        DurableFiles.createDirectories(context.directory());
        DurableFiles.replace(marker, new byte[0]);
        return Optional.of(stored.map(Checkpoint::parse).orElse(Checkpoint.START));
    }

    @Override
    public void write(Change change) {
        attempt(() -> jms().createProducer().send(jms().createQueue(queue), new String(json.encode(change), UTF_8)));
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        hasCheckpoint = attempt(() -> {
            if (hasCheckpoint && takeCheckpoint(PATIENCE_MILLIS).isEmpty()) {
                throw new RetryableException("Another connection holds the checkpoint.");
            }
            jms().createProducer()
                    .setProperty("consumer", key)
                    .send(jms().createQueue(queue + ".checkpoint"), checkpoint.toString());
            jms().commit();
            return true;
        });
    }

    /** Closing rolls back whatever is not committed. */
    @Override
    public void close() {
        if (jms != null) {
            jms.close();
            jms = null;
        }
    }

    private Optional<String> takeCheckpoint(long millis) {
        try (JMSConsumer consumer =
                jms().createConsumer(jms().createQueue(queue + ".checkpoint"), "consumer = '" + key + "'")) {
            return Optional.ofNullable(consumer.receiveBody(String.class, millis));
        }
    }

    private JMSContext jms() {
        return requireNonNull(jms);
    }

    private static <T> T attempt(Supplier<T> call) {
        try {
            return call.get();
        } catch (JMSRuntimeException failure) {
            throw new RetryableException("The JMS provider failed: " + failure.getMessage() + ".", failure);
        }
    }
}
