/** The interfaces that sources, sinks and encoders implement, and the types that Wakeline passes to them. */
@NullMarked
package io.wakeline.cdc.spi;

import org.jspecify.annotations.NullMarked;
