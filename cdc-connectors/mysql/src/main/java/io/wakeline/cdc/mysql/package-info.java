/** MariaDB and MySQL as sources: {@link io.wakeline.cdc.mysql.MySqlSource}. */
@NullMarked
package io.wakeline.cdc.mysql;

import org.jspecify.annotations.NullMarked;
