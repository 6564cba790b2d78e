/** MariaDB and MySQL as sources. */
@NullMarked
package io.wakeline.cdc.mysql;

import org.jspecify.annotations.NullMarked;
