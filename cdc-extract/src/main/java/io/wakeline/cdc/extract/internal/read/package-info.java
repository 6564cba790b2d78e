/** The one reader under extractions and publishers, and where its entries come from. */
@NullMarked
package io.wakeline.cdc.extract.internal.read;

import org.jspecify.annotations.NullMarked;
