/** Consumers of the log: {@link io.wakeline.cdc.extract.Extraction} for your own loop, {@link io.wakeline.cdc.extract.Publisher} for a sink, and {@link io.wakeline.cdc.extract.Pipeline} to compose them with a logger. */
@NullMarked
package io.wakeline.cdc.extract;

import org.jspecify.annotations.NullMarked;
