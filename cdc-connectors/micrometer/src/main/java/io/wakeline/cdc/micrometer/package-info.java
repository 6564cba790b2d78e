/** Publishes the monitor's metrics to Micrometer. See {@link io.wakeline.cdc.micrometer.WakelineMetrics}. */
@NullMarked
package io.wakeline.cdc.micrometer;

import org.jspecify.annotations.NullMarked;
