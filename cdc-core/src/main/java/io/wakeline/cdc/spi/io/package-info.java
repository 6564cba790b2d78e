/** Bytes and files, for sources, sinks and encoders. */
@NullMarked
package io.wakeline.cdc.spi.io;

import org.jspecify.annotations.NullMarked;
