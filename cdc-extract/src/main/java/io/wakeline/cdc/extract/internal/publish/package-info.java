/** The delivery of a reader's entries to a sink. */
@NullMarked
package io.wakeline.cdc.extract.internal.publish;

import org.jspecify.annotations.NullMarked;
