package io.wakeline.cdc;

import io.wakeline.cdc.support.Secrets;
import java.util.List;

/** Thrown when a call or the configuration is invalid. Nothing was started. Lists every problem that was found. */
public final class ConfigurationException extends WakelineException {
    private final List<String> problems;

    /** Creates an exception for one problem. */
    public ConfigurationException(String problem) {
        this(List.of(problem));
    }

    /** Creates an exception for several problems. The message has one problem per line. */
    public ConfigurationException(List<String> problems) {
        super(String.join("\n", problems));
        this.problems = problems.stream().map(Secrets::redact).toList();
    }

    /** Throws if there is at least one problem. */
    public static void throwIfAny(List<String> problems) {
        if (!problems.isEmpty()) {
            throw new ConfigurationException(problems);
        }
    }

    /** Returns the individual problems, with passwords redacted. */
    public List<String> problems() {
        return problems;
    }
}
