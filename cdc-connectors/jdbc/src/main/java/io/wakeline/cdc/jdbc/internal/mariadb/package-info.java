/** MariaDB and MySQL as targets. */
@NullMarked
package io.wakeline.cdc.jdbc.internal.mariadb;

import org.jspecify.annotations.NullMarked;
