/** What an implementation of {@link io.wakeline.cdc.logger.ChangeLog} hands out. */
@NullMarked
package io.wakeline.cdc.logger.spi;

import org.jspecify.annotations.NullMarked;
