package io.wakeline.cdc.spring;

import io.wakeline.cdc.extract.Pipeline;

/** A bean that has its say on the pipeline before each start, as to add an instance with a sink of its own. */
@FunctionalInterface
public interface PipelineCustomizer {
    /** Is called once, before the pipeline starts. */
    void customize(Pipeline.Builder pipeline);
}
