/** The monitor's figures as meters: {@link io.wakeline.cdc.micrometer.WakelineMetrics}. */
@NullMarked
package io.wakeline.cdc.micrometer;

import org.jspecify.annotations.NullMarked;
