/** Undo scripts: the net effect of a transaction, and the script's text. */
@NullMarked
package io.wakeline.cdc.extract.internal.undo;

import org.jspecify.annotations.NullMarked;
