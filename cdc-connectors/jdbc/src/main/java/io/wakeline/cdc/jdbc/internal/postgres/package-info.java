/** PostgreSQL as a target. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.postgres;

import org.jspecify.annotations.NullMarked;
