/**
 * The frames and recorded state of a {@link io.wakeline.cdc.logger.ChangeLog}, for connectors that read or serve a log.
 */
@NullMarked
package io.wakeline.cdc.logger.spi;

import org.jspecify.annotations.NullMarked;
