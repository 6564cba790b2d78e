package io.wakeline.cdc.spring;

import io.wakeline.cdc.extract.Alarm;
import io.wakeline.cdc.extract.Pipeline;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The health for Boot 4's and Boot 3's indicators: down while there is an alarm. A process that stands by is up. */
record PipelineHealth(String status, Map<String, Object> details) {
    static PipelineHealth of(Wakeline wakeline) {
        return wakeline.running().map(PipelineHealth::of).orElse(new PipelineHealth("UNKNOWN", Map.of()));
    }

    private static PipelineHealth of(Pipeline pipeline) {
        Pipeline.Status status = pipeline.status();
        List<Alarm> alarms = pipeline.monitor().snapshot().alarms();
        Map<String, Object> details = new LinkedHashMap<>();
        Map<String, String> instances = new TreeMap<>();
        status.logger().ifPresent(logger -> details.put("logger", logger.state().name()));
        status.instances()
                .forEach(instance ->
                        instances.put(instance.name(), instance.state().name()));
        details.put("instances", instances);
        details.put(
                "alarms",
                alarms.stream()
                        .map(alarm -> alarm.kind() + ": " + alarm.message())
                        .toList());
        return new PipelineHealth(alarms.isEmpty() && !instances.containsValue("FAILED") ? "UP" : "DOWN", details);
    }
}
