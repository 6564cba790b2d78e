package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import java.util.List;

/** The databases that the sink has a dialect for. */
enum TargetKind {
    POSTGRES,
    MARIADB,
    SQLITE;

    /** Points the replication at a new database of this kind, in which the source's tables need no schema. Returns its URL. */
    String serve(Replication replication) {
        String database = this == MARIADB ? TestMariaDb.shared().newDatabase() : "public";
        String url = switch (this) {
            case POSTGRES -> replication.replica.url() + "?user=postgres";
            case MARIADB -> TestMariaDb.shared().url(database);
            case SQLITE ->
                "jdbc:sqlite:" + replication.directory.resolve("replica.db") + "?journal_mode=wal&busy_timeout=20000";
        };
        replication.sink = () -> JdbcSink.builder(url).mapSchema("public", database);
        return url;
    }

    List<String> tables(String url) {
        return Queries.rows(
                url,
                switch (this) {
                    case POSTGRES -> "select tablename from pg_tables where schemaname = 'public'";
                    case MARIADB ->
                        "select table_name from information_schema.tables where table_schema = database() and table_type = 'BASE TABLE'";
                    case SQLITE -> "select name from sqlite_master where type = 'table'";
                });
    }

    List<String> indexes(String url) {
        return Queries.rows(
                url,
                switch (this) {
                    case POSTGRES -> "select indexname from pg_indexes where tablename = 't' order by 1";
                    case MARIADB ->
                        "select index_name from information_schema.statistics where table_schema = database() and table_name = 't' order by 1";
                    case SQLITE -> "select name from pragma_index_list('t') order by 1";
                });
    }
}
