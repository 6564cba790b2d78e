/**
 * A log on another machine: {@link io.wakeline.cdc.remote.Listener} serves it, and
 * {@link io.wakeline.cdc.remote.RemoteLog} reads it.
 */
@NullMarked
package io.wakeline.cdc.remote;

import org.jspecify.annotations.NullMarked;
