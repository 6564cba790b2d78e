/** How each stage tells any process what it is doing: a status file with a heartbeat. */
@NullMarked
package io.wakeline.cdc.logger.internal.status;

import org.jspecify.annotations.NullMarked;
