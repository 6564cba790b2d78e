/** The figures of a directory, and the alarms that follow from them. */
@NullMarked
package io.wakeline.cdc.extract.internal.monitor;

import org.jspecify.annotations.NullMarked;
