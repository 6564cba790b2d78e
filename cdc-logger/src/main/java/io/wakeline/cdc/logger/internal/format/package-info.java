/** The bytes of format 1. Nothing here touches a file. */
@NullMarked
package io.wakeline.cdc.logger.internal.format;

import org.jspecify.annotations.NullMarked;
