/** For tests: {@link io.wakeline.cdc.testkit.EmbeddedLogger} needs no database, and the contracts prove a sink or a source of your own. */
@NullMarked
package io.wakeline.cdc.testkit;

import org.jspecify.annotations.NullMarked;
