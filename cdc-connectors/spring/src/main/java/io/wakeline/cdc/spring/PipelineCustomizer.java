package io.wakeline.cdc.spring;

import io.wakeline.cdc.extract.Pipeline;

/** A bean that adjusts the pipeline's builder before each start, for example to add an instance with a custom sink. */
@FunctionalInterface
public interface PipelineCustomizer {
    /** Called before each start of the pipeline. */
    void customize(Pipeline.Builder pipeline);
}
