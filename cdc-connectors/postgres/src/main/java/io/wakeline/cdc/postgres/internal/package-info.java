/** Classes that the driver loads by reflection. Not API. */
@NullMarked
package io.wakeline.cdc.postgres.internal;

import org.jspecify.annotations.NullMarked;
