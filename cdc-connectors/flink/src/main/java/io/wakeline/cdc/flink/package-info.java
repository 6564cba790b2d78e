/** A log as a source for Flink, in DataStream and in SQL. */
@NullMarked
package io.wakeline.cdc.flink;

import org.jspecify.annotations.NullMarked;
