package io.wakeline.cdc.support.catalog;

import io.wakeline.cdc.spi.Survey;

/** The queries that a source and a target must run identically, so that their results can be compared. */
public final class Fingerprints {
    /**
     * A PostgreSQL database's {@linkplain Survey#fingerprint fingerprint}. It uses the server's start time, because
     * copies of a server share its system identifier. Wakeline's slot names identify the database even after a restart
     * that the logger has not noticed yet.
     */
    public static final String POSTGRES = """
            select 'postgresql ' || oid || ' since ' || (extract(epoch from pg_postmaster_start_time()) * 1e6)::int8
              from pg_database where datname = current_database()
            union all
            select 'postgresql slot ' || slot_name
              from pg_replication_slots where database = current_database() and starts_with(slot_name, 'wakeline_') and not temporary
            order by 1""";

    /** The fingerprint of a whole MariaDB or MySQL server, whose databases Wakeline treats as schemas. */
    public static final String MYSQL =
            "select concat_ws(' ', 'mysql', @@hostname, @@port, @@server_id, sha2(@@datadir, 256))";

    /**
     * Each PostgreSQL collation's {@code oid}, and as {@code rules} what decides how it sorts and changes case,
     * whatever its name. The catalog's columns differ between versions, so they are read as JSON.
     */
    public static final String POSTGRES_COLLATIONS = """
            (select oid, concat_ws(' ', current_setting('server_encoding'), provider, tailoring, nullif(collisdeterministic, true),
                    case provider when 'c' then replace(lower(replace(libc, '-', '')), 'posix', 'c') else coalesce(locale, libc) end) as rules
               from pg_collation c,
                    lateral (select case when collprovider = 'd' then replace(to_jsonb(d)::text, '"dat', '"coll')::jsonb else to_jsonb(c) end
                               from pg_database d where datname = current_database()) facts (f),
                    lateral (select coalesce(f ->> 'collprovider', f ->> 'colllocprovider', 'c'), (f ->> 'collcollate') || '/' || (f ->> 'collctype'),
                                    coalesce(f ->> 'colllocale', f ->> 'colliculocale'), f ->> 'collicurules') p (provider, libc, locale, tailoring)
              where collencoding in (-1, pg_char_to_encoding(current_setting('server_encoding'))))""";

    private Fingerprints() {}
}
