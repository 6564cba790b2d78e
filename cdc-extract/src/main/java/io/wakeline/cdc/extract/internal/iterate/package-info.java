/** An extraction's iterators. */
@NullMarked
package io.wakeline.cdc.extract.internal.iterate;

import org.jspecify.annotations.NullMarked;
