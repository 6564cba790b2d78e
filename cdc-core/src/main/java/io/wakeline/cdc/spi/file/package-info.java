/** The sink behind every file format: files that roll, and appear atomically and exactly once. */
@NullMarked
package io.wakeline.cdc.spi.file;

import org.jspecify.annotations.NullMarked;
