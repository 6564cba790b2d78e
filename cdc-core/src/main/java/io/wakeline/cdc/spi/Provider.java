package io.wakeline.cdc.spi;

import java.util.ServiceLoader;

/** Builds something from a block of the configuration file. Found through {@link ServiceLoader}. */
public sealed interface Provider<T> permits SourceProvider, SinkProvider {
    /** The {@code type} that selects it. */
    String type();

    /** Reads the settings, and connects to nothing. */
    T create(Settings settings);
}
