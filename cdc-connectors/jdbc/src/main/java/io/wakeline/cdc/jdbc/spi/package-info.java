/** What it takes to apply changes to another kind of database. */
@NullMarked
package io.wakeline.cdc.jdbc.spi;

import org.jspecify.annotations.NullMarked;
