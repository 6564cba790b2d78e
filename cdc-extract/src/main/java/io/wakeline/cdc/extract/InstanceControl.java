package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.publish.InstanceFiles;
import io.wakeline.cdc.extract.internal.publish.Orders;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.ChangeLog;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Stops or restarts one instance of a {@link Pipeline}, or makes it skip a change. This works from any process, through
 * files in the instance's folder.
 */
public final class InstanceControl {
    /**
     * A pipeline polls for orders five times a second. The timeout is longer if it is known to be running, since it may
     * be busy closing another instance.
     */
    private static final Duration ORDER_TIMEOUT = Duration.ofMillis(1500);

    private static final Duration ORDER_TIMEOUT_IF_RUNNING = Duration.ofSeconds(15);

    private final String name;
    private final Origin origin;
    private final Path folder;

    InstanceControl(String name, Origin origin) {
        this.name = name;
        this.origin = origin;
        this.folder = origin.folder(name).path();
    }

    /** Returns the control for an instance of this log, whichever process runs it. */
    public static InstanceControl of(ChangeLog log, String instance) {
        return new InstanceControl(instance, Origin.of(log));
    }

    /** Returns the control for an instance in direct mode. The source must have a directory. */
    public static InstanceControl of(DirectSource source, String instance) {
        if (!source.origin().takesRequests()) {
            throw new ConfigurationException(
                    "With no directory, an instance cannot be controlled from another process. Stop or restart the process");
        }
        return new InstanceControl(instance, source.origin());
    }

    /**
     * Makes the instance skip the change that it failed on, the next time it starts. The rest of that transaction is
     * delivered. The instance's run log records both the request and the skip.
     *
     * @return a description of the change: its operation, table and position
     * @throws WakelineException if the instance has not stopped on a change
     */
    public String skip() {
        return new InstanceFiles(name, origin, null).skip();
    }

    /**
     * Stops the instance and waits until it has stopped. It stays stopped until it or its process is restarted.
     *
     * @return false if the instance was not running
     */
    public boolean stop() {
        return send(Orders.Kind.STOP);
    }

    /**
     * Restarts the instance, whether it is running, stopped or failed.
     *
     * @return false if no running pipeline has the instance
     */
    public boolean restart() {
        return send(Orders.Kind.RESTART);
    }

    Orders orders() {
        return new Orders(folder);
    }

    boolean isRunning() {
        return StageReport.read(folder).filter(StageReport::isAlive).isPresent();
    }

    private boolean send(Orders.Kind kind) {
        boolean taken = Files.isDirectory(folder)
                && orders().send(kind, isRunning() ? ORDER_TIMEOUT_IF_RUNNING : ORDER_TIMEOUT);
        if (!taken && isRunning()) {
            throw new WakelineException(
                    "Instance " + name + " runs outside any Pipeline, so only its own program can stop it");
        }
        return taken;
    }
}
