/** Direct mode's stand-in for the log: a queue to one consumer. */
@NullMarked
package io.wakeline.cdc.logger.internal.direct;

import org.jspecify.annotations.NullMarked;
