/** Apache Iceberg tables as a sink. */
@NullMarked
package io.wakeline.cdc.iceberg;

import org.jspecify.annotations.NullMarked;
