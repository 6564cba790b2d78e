/** The demo, and the programs that the manual quotes. Most take the JDBC URL of a database as their argument. */
@NullMarked
package io.wakeline.cdc.examples;

import org.jspecify.annotations.NullMarked;
