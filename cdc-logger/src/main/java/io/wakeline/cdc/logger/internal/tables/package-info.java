/** What the logger knows of each table, and the notices that say so. */
@NullMarked
package io.wakeline.cdc.logger.internal.tables;

import org.jspecify.annotations.NullMarked;
