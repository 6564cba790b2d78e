/** Connections to a target, their failures, and the checkpoint table. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.session;

import org.jspecify.annotations.NullMarked;
