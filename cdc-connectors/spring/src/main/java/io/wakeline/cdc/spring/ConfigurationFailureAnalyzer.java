package io.wakeline.cdc.spring;

import io.wakeline.cdc.ConfigurationException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows the mistakes that kept the application from starting, in place of a stack trace. */
final class ConfigurationFailureAnalyzer extends AbstractFailureAnalyzer<ConfigurationException> {
    @Override
    protected FailureAnalysis analyze(Throwable whole, ConfigurationException mistakes) {
        return new FailureAnalysis(
                String.join("\n", mistakes.problems()), "Fix these, or set wakeline.enabled=false.", mistakes);
    }
}
