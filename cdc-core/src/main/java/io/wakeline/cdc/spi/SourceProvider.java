package io.wakeline.cdc.spi;

/** Offers a source to the {@code cdc} command. */
public non-sealed interface SourceProvider extends Provider<ChangeSource> {}
