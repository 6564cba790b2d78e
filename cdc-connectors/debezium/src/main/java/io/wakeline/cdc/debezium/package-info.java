/** Runs Debezium's relational connectors as sources, with whole transactions and each change once. */
@NullMarked
package io.wakeline.cdc.debezium;

import org.jspecify.annotations.NullMarked;
