/** The one owner of loads: what is loaded when, chunk by chunk, and how the stream's changes fit in. */
@NullMarked
package io.wakeline.cdc.logger.internal.load;

import org.jspecify.annotations.NullMarked;
