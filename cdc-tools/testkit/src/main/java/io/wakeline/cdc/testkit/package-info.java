/**
 * For tests: {@link io.wakeline.cdc.testkit.EmbeddedLogger} needs no database, and the contract classes test your own
 * sink or source.
 */
@NullMarked
package io.wakeline.cdc.testkit;

import org.jspecify.annotations.NullMarked;
