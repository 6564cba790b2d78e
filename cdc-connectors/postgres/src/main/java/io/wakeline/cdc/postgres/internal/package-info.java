/** What the driver has to reach by reflection. Not API. */
@NullMarked
package io.wakeline.cdc.postgres.internal;

import org.jspecify.annotations.NullMarked;
