/** What a source, a sink or an encoder implements, and what it is given. */
@NullMarked
package io.wakeline.cdc.spi;

import org.jspecify.annotations.NullMarked;
