/** Drives a source: which tables are captured, when they are loaded, and what reaches the log. */
@NullMarked
package io.wakeline.cdc.logger.internal.capture;

import org.jspecify.annotations.NullMarked;
