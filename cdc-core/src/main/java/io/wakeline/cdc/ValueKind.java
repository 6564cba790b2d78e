package io.wakeline.cdc;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;

/** How a column's values are held, and the Java type that {@link Cell#value} gives for them. */
public enum ValueKind {
    /** {@link Boolean}. */
    BOOLEAN,
    /** {@link Integer}, within the range of a short. */
    INT16,
    /** {@link Integer}. */
    INT32,
    /** {@link Long}. */
    INT64,
    /** {@link Float}. */
    FLOAT32,
    /** {@link Double}. */
    FLOAT64,
    /** {@link BigDecimal}, with the scale that the value had at the source. */
    DECIMAL,
    /** {@link String}. */
    TEXT,
    /** {@code byte[]}. */
    BYTES,
    /** {@link java.util.UUID}. */
    UUID,
    /** {@link LocalDate}. */
    DATE,
    /** {@link LocalTime}. */
    TIME,
    /** {@link LocalDateTime}. */
    TIMESTAMP,
    /** {@link Instant}. */
    INSTANT,
    /** {@link String}: the source's own text for a type with no counterpart here. */
    OTHER
}
