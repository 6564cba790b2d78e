/** The engine that keeps copies of tables in a TableSink. */
@NullMarked
package io.wakeline.cdc.extract.internal.copy;

import org.jspecify.annotations.NullMarked;
