/** The catalog, its storage, and single commits to its tables. */
@NullMarked
package io.wakeline.cdc.iceberg.internal.catalog;

import org.jspecify.annotations.NullMarked;
