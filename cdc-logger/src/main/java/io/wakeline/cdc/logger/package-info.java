/**
 * The durable log: {@link io.wakeline.cdc.logger.ChangeLogger} writes it, and {@link io.wakeline.cdc.logger.ChangeLog}
 * reads it.
 */
@NullMarked
package io.wakeline.cdc.logger;

import org.jspecify.annotations.NullMarked;
