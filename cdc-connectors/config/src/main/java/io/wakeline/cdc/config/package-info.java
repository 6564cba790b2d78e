/** Reads the configuration file into the library's builders. */
@NullMarked
package io.wakeline.cdc.config;

import org.jspecify.annotations.NullMarked;
