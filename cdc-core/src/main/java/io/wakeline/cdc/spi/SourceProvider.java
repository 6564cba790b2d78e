package io.wakeline.cdc.spi;

/** Makes a source type available in the configuration file of the {@code cdc} command. */
public non-sealed interface SourceProvider extends Provider<ChangeSource> {}
