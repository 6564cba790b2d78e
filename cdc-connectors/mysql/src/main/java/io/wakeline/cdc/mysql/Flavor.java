package io.wakeline.cdc.mysql;

/** Which of the two servers it is. */
enum Flavor {
    MARIADB,
    MYSQL
}
