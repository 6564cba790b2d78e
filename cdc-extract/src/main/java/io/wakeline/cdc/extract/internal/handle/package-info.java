/** The sink that runs a user's handlers. */
@NullMarked
package io.wakeline.cdc.extract.internal.handle;

import org.jspecify.annotations.NullMarked;
