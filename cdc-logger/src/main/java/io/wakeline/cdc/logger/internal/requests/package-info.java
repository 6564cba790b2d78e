/** Requests to whoever holds a log's lock. */
@NullMarked
package io.wakeline.cdc.logger.internal.requests;

import org.jspecify.annotations.NullMarked;
