package io.wakeline.cdc.flink;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;

/** The options of the connector and of the catalog. The catalog passes its options on to its tables. */
final class Options {
    static final String IDENTIFIER = "wakeline";

    static final ConfigOption<String> TABLE = text("table");
    static final ConfigOption<String> DIRECTORY = text("directory");
    static final ConfigOption<String> URL = text("url");
    static final ConfigOption<String> TOKEN = text("token");
    static final ConfigOption<String> TRUST_STORE = text("trust-store");
    static final ConfigOption<String> TRUST_STORE_PASSWORD = text("trust-store-password");
    static final ConfigOption<String> NAME = text("name");
    static final ConfigOption<Boolean> BOUNDED =
            ConfigOptions.key("bounded").booleanType().defaultValue(false);
    static final ConfigOption<Duration> IDLE_TIMEOUT =
            ConfigOptions.key("idle-timeout").durationType().defaultValue(WakelineSource.IDLE_TIMEOUT);

    static final Set<ConfigOption<?>> SHARED =
            Set.of(DIRECTORY, URL, TOKEN, TRUST_STORE, TRUST_STORE_PASSWORD, NAME, BOUNDED, IDLE_TIMEOUT);

    private Options() {}

    static LogLocation location(ReadableConfig options) {
        if (options.getOptional(DIRECTORY).isPresent()
                == options.getOptional(URL).isPresent()) {
            throw new ValidationException(
                    "Specify the log's location: either 'directory', or a Listener's 'url' and 'token'");
        }
        LogLocation log = options.getOptional(DIRECTORY)
                .map(directory -> LogLocation.directory(Path.of(directory)))
                .orElseGet(() -> LogLocation.listener(
                        options.get(URL), options.getOptional(TOKEN).orElse("")));
        return options.getOptional(TRUST_STORE)
                .map(file -> log.trusting(
                        Path.of(file), options.getOptional(TRUST_STORE_PASSWORD).orElse("")))
                .orElse(log);
    }

    private static ConfigOption<String> text(String key) {
        return ConfigOptions.key(key).stringType().noDefaultValue();
    }
}
