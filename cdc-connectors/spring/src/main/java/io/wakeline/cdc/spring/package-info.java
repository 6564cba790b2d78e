/** Wakeline in a Spring Boot application. */
@NullMarked
package io.wakeline.cdc.spring;

import org.jspecify.annotations.NullMarked;
