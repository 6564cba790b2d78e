/** The binary encoding of rows, and of whatever else Wakeline or a connector stores. It depends on nothing. */
@NullMarked
package io.wakeline.cdc.bytes;

import org.jspecify.annotations.NullMarked;
