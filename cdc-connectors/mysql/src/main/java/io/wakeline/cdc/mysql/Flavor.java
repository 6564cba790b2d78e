package io.wakeline.cdc.mysql;

/** The kind of server. */
enum Flavor {
    MARIADB,
    MYSQL
}
