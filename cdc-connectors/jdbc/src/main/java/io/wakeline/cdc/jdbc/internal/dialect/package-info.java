/** What the built-in dialects share. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.dialect;

import org.jspecify.annotations.NullMarked;
