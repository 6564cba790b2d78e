/** Samples a directory's metrics, and derives alarms from them. */
@NullMarked
package io.wakeline.cdc.extract.internal.monitor;

import org.jspecify.annotations.NullMarked;
