/** A database as a table sink: its ledger, its DDL and its statements. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.replica;

import org.jspecify.annotations.NullMarked;
