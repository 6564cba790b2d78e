/** The log's files: writing, committing, recovering and reading them. */
@NullMarked
package io.wakeline.cdc.logger.internal.store;

import org.jspecify.annotations.NullMarked;
