/** The interfaces to implement for replicating to another kind of database. Start with {@code Dialect}. */
@NullMarked
package io.wakeline.cdc.jdbc.spi;

import org.jspecify.annotations.NullMarked;
