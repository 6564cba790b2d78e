/** The comparison of a copy with its source, and the cutover. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.compare;

import org.jspecify.annotations.NullMarked;
