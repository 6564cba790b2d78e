/** SQLite as a target. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.sqlite;

import org.jspecify.annotations.NullMarked;
