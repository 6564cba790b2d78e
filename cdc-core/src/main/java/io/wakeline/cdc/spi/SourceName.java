package io.wakeline.cdc.spi;

/**
 * The name of a source, for output formats that include it. Each field is empty if the source has not reported it.
 *
 * @param kind such as {@code postgresql}, {@code mariadb} or {@code sqlserver}
 * @param database empty also where each schema is a database, as in MySQL
 */
public record SourceName(String kind, String database) {
    public static final SourceName UNKNOWN = new SourceName("", "");
}
