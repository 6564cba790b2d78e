/** Reads the configuration file into the library's builders. */
@NullMarked
package io.wakeline.cdc.cli.config;

import org.jspecify.annotations.NullMarked;
