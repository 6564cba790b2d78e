/** Iceberg's types, schemas and partition specs for the source's tables. */
@NullMarked
package io.wakeline.cdc.iceberg.internal.schema;

import org.jspecify.annotations.NullMarked;
