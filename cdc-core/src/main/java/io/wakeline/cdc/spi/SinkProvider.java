package io.wakeline.cdc.spi;

/** Makes a sink type available in the configuration file of the {@code cdc} command. */
public non-sealed interface SinkProvider extends Provider<ChangeSink> {}
