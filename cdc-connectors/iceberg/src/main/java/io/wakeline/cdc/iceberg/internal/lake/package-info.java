/** The commit protocol over several tables, and their upkeep. */
@NullMarked
package io.wakeline.cdc.iceberg.internal.lake;

import org.jspecify.annotations.NullMarked;
