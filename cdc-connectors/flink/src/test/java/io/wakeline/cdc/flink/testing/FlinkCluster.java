package io.wakeline.cdc.flink.testing;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A real Flink in this JVM, on loopback. */
public final class FlinkCluster implements AutoCloseable {
    /** For any cluster of the tests. */
    public static final Map<String, String> ON_LOOPBACK = Map.of(
            "rest.address", "127.0.0.1",
            "rest.bind-address", "127.0.0.1",
            "jobmanager.rpc.address", "127.0.0.1",
            "jobmanager.bind-host", "127.0.0.1",
            "taskmanager.host", "127.0.0.1",
            "taskmanager.bind-host", "127.0.0.1");

    private final MiniCluster cluster;
    private int failed;

    /** With two task managers of four slots. */
    public FlinkCluster() throws Exception {
        Configuration configuration = Configuration.fromMap(ON_LOOPBACK);
        configuration.setString("rest.bind-port", "0");
        cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setNumTaskManagers(2)
                .setNumSlotsPerTaskManager(4)
                .build());
        cluster.start();
    }

    public StreamExecutionEnvironment environment(Map<String, String> settings) {
        return environment(cluster.getRestAddress().join().getPort(), settings);
    }

    /** For the cluster whose REST API has this port. */
    public static StreamExecutionEnvironment environment(int port, Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(Map.of(
                "execution.target",
                "remote",
                "rest.address",
                "127.0.0.1",
                "rest.port",
                String.valueOf(port),
                "parallelism.default",
                "1"));
        all.putAll(settings);
        return new StreamExecutionEnvironment(Configuration.fromMap(all));
    }

    /** Ends both task managers, and starts two others. */
    public void failTaskManagers() throws Exception {
        for (int count = 0; count < 2; count++) {
            cluster.terminateTaskManager(failed++).get();
            cluster.startTaskManager();
        }
    }

    @Override
    public void close() {
        cluster.closeAsync().join();
    }
}
