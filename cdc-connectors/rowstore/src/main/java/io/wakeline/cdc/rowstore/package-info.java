/** The store for whole rows, in SQLite. */
@NullMarked
package io.wakeline.cdc.rowstore;

import org.jspecify.annotations.NullMarked;
