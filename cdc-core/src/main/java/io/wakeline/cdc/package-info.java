/** The model: tables, rows, changes and positions, and what selects and shapes them. Values are immutable. */
@NullMarked
package io.wakeline.cdc;

import org.jspecify.annotations.NullMarked;
