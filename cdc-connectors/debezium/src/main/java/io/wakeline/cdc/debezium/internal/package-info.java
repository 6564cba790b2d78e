/** The classes that a connector creates by name. */
@NullMarked
package io.wakeline.cdc.debezium.internal;

import org.jspecify.annotations.NullMarked;
