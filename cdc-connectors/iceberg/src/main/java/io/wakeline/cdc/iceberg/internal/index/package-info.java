/** The index from a row's key to its file and position. */
@NullMarked
package io.wakeline.cdc.iceberg.internal.index;

import org.jspecify.annotations.NullMarked;
