/** PostgreSQL 14 to 18 as a source: {@link io.wakeline.cdc.postgres.PostgresSource}. */
@NullMarked
package io.wakeline.cdc.postgres;

import org.jspecify.annotations.NullMarked;
