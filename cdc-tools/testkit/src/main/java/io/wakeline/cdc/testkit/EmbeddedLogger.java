package io.wakeline.cdc.testkit;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A JUnit 5 extension that gives each test a running logger, on an empty {@link TestSource} and in a temporary
 * directory.
 *
 * <pre>
 * &#64;RegisterExtension final EmbeddedLogger cdc = EmbeddedLogger.create();
 * </pre>
 */
public final class EmbeddedLogger implements BeforeEachCallback, AfterEachCallback {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final Consumer<TestSource> setUp;
    private final Consumer<ChangeLogger.Builder> settings;
    private final List<Publisher> publishers = new ArrayList<>();
    private TestSource source = new TestSource();
    private @Nullable Path directory;
    private @Nullable ChangeLogger logger;

    private EmbeddedLogger(Consumer<TestSource> setUp, Consumer<ChangeLogger.Builder> settings) {
        this.setUp = setUp;
        this.settings = settings;
    }

    /** Creates an extension whose logger captures every table. */
    public static EmbeddedLogger create() {
        return create(source -> {}, logger -> {});
    }

    /**
     * Like {@link #create()}, but the source {@linkplain TestSource#likePostgres omits} the values that PostgreSQL
     * omits.
     */
    public static EmbeddedLogger likePostgres() {
        return create(TestSource::likePostgres, logger -> {});
    }

    /**
     * Creates an extension with custom settings. {@code setUp} fills the source before the logger first starts, so that
     * {@code settings}, such as groups or column lists, can refer to its tables.
     */
    public static EmbeddedLogger create(Consumer<TestSource> setUp, Consumer<ChangeLogger.Builder> settings) {
        return new EmbeddedLogger(setUp, settings);
    }

    /** Returns the in-memory database that the logger captures. Create tables and write rows there. */
    public TestSource source() {
        return source;
    }

    /** The log's directory, which is deleted after the test. */
    public Path directory() {
        return requireNonNull(directory, "Put this in a field with @RegisterExtension");
    }

    /** The log, for extractions of your own. */
    public ChangeLog log() {
        return ChangeLog.open(directory());
    }

    /** The running logger. */
    public ChangeLogger logger() {
        return requireNonNull(logger, "Put this in a field with @RegisterExtension");
    }

    /** Delivers every change, from the oldest, to a sink. The publisher is closed after the test. */
    public Publisher publish(ChangeSink sink) {
        return publish(sink, publisher -> {});
    }

    /** Like {@link #publish(ChangeSink)}, for a target that keeps a copy of the tables. */
    public Publisher publish(TableSink copy) {
        return publish(new CopyEngine(copy));
    }

    /** Like {@link #publish(ChangeSink)}, for a lambda. */
    public Publisher publish(ChangeSink.Callback callback) {
        return publish(callback, publisher -> {});
    }

    /** Like {@link #publish(ChangeSink)}, for a lambda and with additional publisher settings. */
    public Publisher publish(ChangeSink.Callback callback, Consumer<Publisher.Builder> publisherSettings) {
        return publish((ChangeSink) callback, publisherSettings);
    }

    /** Like {@link #publish(ChangeSink)}, with additional publisher settings. */
    public Publisher publish(ChangeSink sink, Consumer<Publisher.Builder> publisherSettings) {
        Publisher.Builder builder =
                Publisher.builder(log()).name("instance" + publishers.size()).sink(sink);
        publisherSettings.accept(builder);
        Publisher publisher = builder.start();
        publishers.add(publisher);
        return publisher;
    }

    /** Starts recording every change, from the oldest, in a new sink. */
    public RecordingSink record() {
        List<Publisher> own = new ArrayList<>();
        RecordingSink sink = new RecordingSink(() -> {
            logger().awaitCaughtUp(TIMEOUT);
            own.get(0).awaitCaughtUp(TIMEOUT);
        });
        own.add(publish(sink));
        return sink;
    }

    /**
     * Waits up to 30 seconds until everything that the test has committed is in the log and in every sink. Rethrows a
     * sink's failure.
     */
    public void awaitCaughtUp() {
        Publisher.awaitCaughtUp(
                publishers.stream()
                        .filter(publisher -> publisher.status().state() != PublisherStatus.State.STOPPED)
                        .toList(),
                logger()::awaitCaughtUp,
                TIMEOUT);
    }

    /** Closes the logger and starts it again on the same directory. */
    public void restart() {
        logger().close();
        start();
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        source = new TestSource();
        setUp.accept(source);
        directory = Files.createTempDirectory("wakeline-test");
        start();
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        publishers.forEach(Publisher::close);
        publishers.clear();
        if (logger != null) {
            logger.close();
        }
        DurableFiles.deleteTree(directory());
    }

    private void start() {
        ChangeLogger.Builder builder =
                ChangeLogger.builder(directory()).source(source).register("*.*");
        settings.accept(builder);
        logger = builder.start();
    }
}
