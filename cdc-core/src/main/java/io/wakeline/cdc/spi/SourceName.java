package io.wakeline.cdc.spi;

/**
 * What a source is called, for formats that name it. Either text is empty if the source has not said.
 *
 * @param kind such as {@code postgresql}, {@code mariadb} or {@code sqlserver}
 * @param database empty also where each schema is a database, as in MySQL
 */
public record SourceName(String kind, String database) {
    public static final SourceName UNKNOWN = new SourceName("", "");
}
