/** Turns the frames of any {@link io.wakeline.cdc.logger.ChangeLog} into entries in commit order. */
@NullMarked
package io.wakeline.cdc.logger.internal.read;

import org.jspecify.annotations.NullMarked;
