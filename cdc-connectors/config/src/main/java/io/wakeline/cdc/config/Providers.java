package io.wakeline.cdc.config;

import com.google.common.collect.Streams;
import io.wakeline.cdc.spi.Provider;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Builds sources and sinks by their {@code type}. */
final class Providers {
    /** Where to get the types that users most often lack. */
    private static final Map<String, String> HINTS = Map.of(
            "iceberg",
            ". For iceberg, copy the folder cdc-connectors/iceberg/target/plugins from Wakeline's build, and name it there."
                    + " An application adds io.wakeline:cdc-iceberg as a dependency instead",
            "file",
            ". An application adds io.wakeline:cdc-files as a dependency",
            "kafka",
            ". An application adds io.wakeline:cdc-kafka as a dependency");

    private final Document document;
    private final ClassLoader classes;
    private final List<? extends Provider<?>> given;

    /**
     * Also makes the jars in the {@code plugins} folder this thread's context class loader, which the library's threads
     * inherit.
     */
    Providers(Document document, Block root, List<? extends Provider<?>> given) {
        this.given = given;
        this.document = document;
        this.classes = root.optionalPath("plugins")
                .map(folder -> plugins(folder, root))
                .orElse(Providers.class.getClassLoader());
    }

    private static ClassLoader plugins(Path folder, Block root) {
        List<URL> jars = new ArrayList<>();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path jar : files.filter(each -> each.toString().endsWith(".jar"))
                    .sorted()
                    .toList()) {
                jars.add(jar.toUri().toURL());
            }
        } catch (IOException unreadable) {
            root.reject("plugins", folder + " is not a folder that can be read");
        }
        ClassLoader plugins = new URLClassLoader(jars.toArray(URL[]::new), Providers.class.getClassLoader());
        Thread.currentThread().setContextClassLoader(plugins);
        return plugins;
    }

    /** Empty if the block is invalid. */
    <T> Optional<T> create(Block parent, String key, Class<? extends Provider<T>> service) {
        return parent.required(key).flatMap(node -> {
            Map<String, Provider<T>> byType = new TreeMap<>();
            Stream.<Provider<T>>concat(
                            Streams.stream(ServiceLoader.load(service, classes)),
                            given.stream().filter(service::isInstance).map(service::cast))
                    .forEach(provider -> byType.put(provider.type().toLowerCase(Locale.ROOT), provider));
            Block block = document.block(node, "'" + key + "'");
            block.required("type");
            Optional<Provider<T>> provider = block.choice(
                    "type",
                    byType,
                    ". Others come from jars in the folder that 'plugins' names"
                            + block.optionalText("type")
                                    .map(type -> HINTS.get(type.toLowerCase(Locale.ROOT)))
                                    .orElse(""));
            if (provider.isEmpty()) {
                block.acceptAnyKey();
            }
            return provider.flatMap(found -> document.attempt(node, () -> found.create(block)));
        });
    }
}
