/** The rows of one copy of a table, in Parquet files and position deletes. */
@NullMarked
package io.wakeline.cdc.iceberg.internal.rows;

import org.jspecify.annotations.NullMarked;
