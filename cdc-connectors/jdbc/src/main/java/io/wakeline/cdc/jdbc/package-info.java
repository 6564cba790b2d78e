/**
 * Replication to another database: {@link io.wakeline.cdc.jdbc.JdbcSink} keeps the copy up to date, and
 * {@link io.wakeline.cdc.jdbc.Comparison} verifies it.
 */
@NullMarked
package io.wakeline.cdc.jdbc;

import org.jspecify.annotations.NullMarked;
