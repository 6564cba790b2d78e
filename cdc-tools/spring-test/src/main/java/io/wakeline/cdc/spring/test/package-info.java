/** A test slice for listeners. */
@NullMarked
package io.wakeline.cdc.spring.test;

import org.jspecify.annotations.NullMarked;
