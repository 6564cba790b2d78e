/** The byte layouts of the log's files. Nothing here touches a file. */
@NullMarked
package io.wakeline.cdc.logger.internal.format;

import org.jspecify.annotations.NullMarked;
