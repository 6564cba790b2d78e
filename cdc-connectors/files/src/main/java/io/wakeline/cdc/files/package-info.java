/** Changes as text files: {@link io.wakeline.cdc.files.FileSinks}. */
@NullMarked
package io.wakeline.cdc.files;

import org.jspecify.annotations.NullMarked;
