/** The present rows of the tables that are registered with whole rows, in a store that follows the log. */
@NullMarked
package io.wakeline.cdc.logger.internal.rows;

import org.jspecify.annotations.NullMarked;
