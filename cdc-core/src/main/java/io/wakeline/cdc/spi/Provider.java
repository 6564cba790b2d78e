package io.wakeline.cdc.spi;

import java.util.ServiceLoader;

/** Builds a source or a sink from a block of the configuration file. Discovered through {@link ServiceLoader}. */
public sealed interface Provider<T> permits SourceProvider, SinkProvider {
    /** Returns the value of the {@code type} key that selects this provider. */
    String type();

    /** Builds the source or sink from its settings, without connecting to anything. */
    T create(Settings settings);
}
