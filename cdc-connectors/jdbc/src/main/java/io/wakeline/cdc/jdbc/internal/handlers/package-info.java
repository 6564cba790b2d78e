/** The transaction in which a user's handlers run. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.handlers;

import org.jspecify.annotations.NullMarked;
