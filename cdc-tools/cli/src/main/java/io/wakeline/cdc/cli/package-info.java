/** The {@code cdc} command: a thin shell over the library's builders. */
@NullMarked
package io.wakeline.cdc.cli;

import org.jspecify.annotations.NullMarked;
