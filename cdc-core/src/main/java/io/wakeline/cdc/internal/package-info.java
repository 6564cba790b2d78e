/** Shared by Wakeline's own modules. Not API. */
@NullMarked
package io.wakeline.cdc.internal;

import org.jspecify.annotations.NullMarked;
