package io.wakeline.cdc.cli.config;

import io.wakeline.cdc.spi.Provider;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;

/** Builds sources and sinks by their {@code type}. */
final class Providers {
    private final ConfigFile file;
    private final ClassLoader classes;

    Providers(ConfigFile file, ClassLoader classes) {
        this.file = file;
        this.classes = classes;
    }

    /** Empty if the block has a mistake. */
    <T> Optional<T> create(Block parent, String key, Class<? extends Provider<T>> service) {
        return parent.required(key).flatMap(node -> {
            Map<String, Provider<T>> byType = new TreeMap<>();
            ServiceLoader.load(service, classes)
                    .forEach(provider -> byType.put(provider.type().toLowerCase(Locale.ROOT), provider));
            Block block = file.block(node, "'" + key + "'");
            block.required("type");
            Optional<Provider<T>> provider = block.choice("type", byType);
            if (provider.isEmpty()) {
                block.acceptAnyKey();
            }
            return provider.flatMap(found -> file.attempt(node, () -> found.create(block)));
        });
    }
}
