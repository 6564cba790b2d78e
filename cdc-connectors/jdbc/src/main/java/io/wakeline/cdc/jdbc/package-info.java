/** Another database as a sink: {@link io.wakeline.cdc.jdbc.JdbcSink} keeps it equal, and {@link io.wakeline.cdc.jdbc.Comparison} checks that. */
@NullMarked
package io.wakeline.cdc.jdbc;

import org.jspecify.annotations.NullMarked;
