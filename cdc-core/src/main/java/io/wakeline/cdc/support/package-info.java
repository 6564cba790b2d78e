/**
 * Helpers that Wakeline's own modules have in common. They are not API, and hold nothing that a connector could not
 * write itself.
 */
@NullMarked
package io.wakeline.cdc.support;

import org.jspecify.annotations.NullMarked;
