/** The rules that say which tables and columns are captured. */
@NullMarked
package io.wakeline.cdc.logger.internal.registration;

import org.jspecify.annotations.NullMarked;
