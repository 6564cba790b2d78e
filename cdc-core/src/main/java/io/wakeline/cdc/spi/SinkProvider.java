package io.wakeline.cdc.spi;

/** Offers a sink to the {@code cdc} command. */
public non-sealed interface SinkProvider extends Provider<ChangeSink> {}
