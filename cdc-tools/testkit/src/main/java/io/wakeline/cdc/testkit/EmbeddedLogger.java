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
 * A JUnit 5 extension that gives each test a running logger, on an empty {@link TestSource} and in a temporary directory.
 *
 * <pre>
 * &#64;RegisterExtension final EmbeddedLogger cdc = EmbeddedLogger.create();
 * </pre>
 */
public final class EmbeddedLogger implements BeforeEachCallback, AfterEachCallback {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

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

    /** Captures every table. */
    public static EmbeddedLogger create() {
        return create(source -> {}, logger -> {});
    }

    /** The same, on a source that {@linkplain TestSource#likePostgres leaves out} what PostgreSQL does. */
    public static EmbeddedLogger likePostgres() {
        return create(TestSource::likePostgres, logger -> {});
    }

    /** Fills the source before the first start, so that further settings, such as groups or column lists, can name its tables. */
    public static EmbeddedLogger create(Consumer<TestSource> setUp, Consumer<ChangeLogger.Builder> settings) {
        return new EmbeddedLogger(setUp, settings);
    }

    /** The database in memory that it captures. Create tables and write rows there. */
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

    /** Delivers every change, from the oldest, to a sink. The publisher is closed with the test. */
    public Publisher publish(ChangeSink sink) {
        return publish(sink, publisher -> {});
    }

    /** The same for a target that keeps a copy of the tables. */
    public Publisher publish(TableSink copy) {
        return publish(new CopyEngine(copy));
    }

    /** The same for a lambda. */
    public Publisher publish(ChangeSink.Callback callback) {
        return publish(callback, publisher -> {});
    }

    /** The same with more settings. */
    public Publisher publish(ChangeSink.Callback callback, Consumer<Publisher.Builder> publisherSettings) {
        return publish((ChangeSink) callback, publisherSettings);
    }

    /** Starts an instance with more settings. It is closed after the test. */
    public Publisher publish(ChangeSink sink, Consumer<Publisher.Builder> publisherSettings) {
        Publisher.Builder builder =
                Publisher.builder(log()).name("instance" + publishers.size()).sink(sink);
        publisherSettings.accept(builder);
        Publisher publisher = builder.start();
        publishers.add(publisher);
        return publisher;
    }

    /** A new recording of every change, from the oldest. */
    public RecordingSink record() {
        List<Publisher> own = new ArrayList<>();
        RecordingSink sink = new RecordingSink(() -> {
            logger().awaitCaughtUp(PATIENCE);
            own.get(0).awaitCaughtUp(PATIENCE);
        });
        own.add(publish(sink));
        return sink;
    }

    /** Waits until all that the test has committed is in the log and in every sink. Throws what a sink threw. */
    public void awaitCaughtUp() {
        Publisher.awaitCaughtUp(
                publishers.stream()
                        .filter(publisher -> publisher.status().state() != PublisherStatus.State.STOPPED)
                        .toList(),
                logger()::awaitCaughtUp,
                PATIENCE);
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
