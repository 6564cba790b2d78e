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

/** Stops, restarts and skips one instance of a {@link Pipeline} from any process, through the instance's folder. */
public final class InstanceControl {
    /** A pipeline looks five times a second. One that is known to run gets longer, since it may be closing another instance. */
    private static final Duration FOR_ANY = Duration.ofMillis(1500);

    private static final Duration FOR_RUNNING = Duration.ofSeconds(15);

    private final String name;
    private final Origin origin;
    private final Path folder;

    InstanceControl(String name, Origin origin) {
        this.name = name;
        this.origin = origin;
        this.folder = origin.folder(name).path();
    }

    /** For an instance of this log, in whichever process it runs. */
    public static InstanceControl of(ChangeLog log, String instance) {
        return new InstanceControl(instance, Origin.of(log));
    }

    /** For an instance in direct mode, which has to have a directory. */
    public static InstanceControl of(DirectSource source, String instance) {
        if (!source.origin().takesRequests()) {
            throw new ConfigurationException(
                    "With no directory, an instance takes no orders from another process. Stop or restart the process");
        }
        return new InstanceControl(instance, source.origin());
    }

    /**
     * Has the instance pass over the one change on which it has stopped, when it next starts. The rest of that transaction
     * is delivered. Its run log records both the request and the skip.
     *
     * @return the change's operation, table and position, in words
     * @throws WakelineException if it has not stopped on a change
     */
    public String skip() {
        return new InstanceFiles(name, origin, null).skip();
    }

    /** Returns once it has stopped, which lasts until it or its process is restarted. False if it was not running. */
    public boolean stop() {
        return send(Orders.Kind.STOP);
    }

    /** Starts it again, whether it runs, was stopped or has failed. False if no running pipeline has it. */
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
        boolean taken = Files.isDirectory(folder) && orders().send(kind, isRunning() ? FOR_RUNNING : FOR_ANY);
        if (!taken && isRunning()) {
            throw new WakelineException(
                    "Instance " + name + " runs outside any Pipeline, so only its own program can stop it");
        }
        return taken;
    }
}
