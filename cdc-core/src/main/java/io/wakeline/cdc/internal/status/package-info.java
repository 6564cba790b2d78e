/** The status files that stages write and monitors read. */
@NullMarked
package io.wakeline.cdc.internal.status;

import org.jspecify.annotations.NullMarked;
