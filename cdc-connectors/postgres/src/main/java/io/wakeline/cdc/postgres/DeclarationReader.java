package io.wakeline.cdc.postgres;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.Declaration;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Reads how columns are declared: their user-defined types, collations and defaults. It locks no table. */
final class DeclarationReader {
    /**
     * A domain's constraint is included only if it is validated, gives the same answer on any server, and accepts the
     * NULLs of a newly added column.
     */
    private static final String TYPES = """
            with recursive inside (root, oid, depth) as (
                select oid, oid, 0 from unnest(?::oid[]) r (oid)
                union
                select root, part, depth + 1 from inside join pg_type t using (oid),
                    lateral (select typbasetype union all select typelem
                        union all select atttypid from pg_attribute where attrelid = typrelid and attnum > 0) p (part)
                where part <> 0 and t.oid >= 16384)
            select root, oid, format_type(oid, null),
                case when oid < 16384 or (select relkind <> 'c' from pg_class where oid = typrelid) then ''
                    when exists (select from pg_depend where classid = 'pg_type'::regclass and objid = t.oid and deptype = 'e') then 'INSTALLED'
                    else case typtype when 'e' then 'ENUM' when 'd' then 'DOMAIN' when 'c' then 'COMPOSITE' else 'INSTALLED' end end,
                concat(case typtype when 'd' then format_type(typbasetype, typtypmod) end,
                    case when typtype = 'd' then ' collate ' || nullif(nullif(typcollation, 0), 100)::regcollation end,
                    (select string_agg(format('%I %s %s', attname, format_type(atttypid, atttypmod),
                        'collate ' || nullif(nullif(attcollation, 0), 100)::regcollation), ', ' order by attnum)
                    from pg_attribute where attrelid = typrelid and attnum > 0 and not attisdropped)),
                array(select enumlabel::text from pg_enum where enumtypid = t.oid order by enumsortorder)
                || array(select 'range'::text where typtype in ('r', 'm'))
                || array(select format('%I check (%s) /* %s */', conname, pg_get_expr(conbin, 0), oid) from pg_constraint
                    where contypid = t.oid and contype = 'c' and convalidated and conbin::text !~ '[{](NULLTEST|COALESCE|SQLVALUE|COERCEVIAIO|BOOLEANTEST|DISTINCT|CASE)'
                        and not exists (select from regexp_matches(conbin::text, 'funcid (\\d+)', 'g') m
                            join pg_proc p on p.oid = m[1]::oid where provolatile <> 'i')
                    order by conname)
            from (select root, oid, max(depth) as depth from inside group by root, oid) parts join pg_type t using (oid)
            where case when oid < 16384 then typname ~ '^(reg|(money|aclitem|name)$)' else typtype <> 'b' or typelem = 0 or typcategory <> 'A' end
            order by root, depth desc, oid""";

    private static final String COLUMNS = """
            select attrelid, attnum, atttypid, format_type(atttypid, atttypmod) as type,
                attnotnull and not exists (select from pg_constraint where conrelid = attrelid and contype = 'n' and not convalidated and attnum = any (conkey)) as not_null,
                k.oid as collation_id, k.oid::regcollation::text as collation,
                (select concat_ws(', ', 'deterministic = ' || k.collisdeterministic, 'rules = ' || quote_literal(f ->> 'collicurules'),
                    case k.collprovider when 'c' then format('provider = libc, lc_collate = %L, lc_ctype = %L', f ->> 'collcollate', f ->> 'collctype')
                    else format('provider = %s, locale = %L', case k.collprovider when 'i' then 'icu' else 'builtin' end,
                        coalesce(f ->> 'colllocale', f ->> 'colliculocale', f ->> 'collcollate')) end)
                from to_jsonb(k) f where k.oid >= 16384) as collation_body,
                case when attgenerated = '' then pg_get_expr(adbin, 0) end as default_value, counter.*
            from pg_attribute a join pg_type t on t.oid = atttypid
            left join pg_collation k on k.oid = attcollation and attcollation <> typcollation
            left join pg_attrdef d on adrelid = attrelid and adnum = attnum
            left join lateral (
                select case when attidentity <> '' then 'IDENTITY' when bool_or(owns) then 'OWNED' else 'SHARED' end as counter, s.relname as sequence,
                    format('increment %s minvalue %s maxvalue %s start %s %s', seqincrement, seqmin, seqmax, seqstart, case when seqcycle then 'cycle' else 'no cycle' end) as options
                from (select objid, true from pg_depend where classid = 'pg_class'::regclass and refclassid = 'pg_class'::regclass and refobjid = attrelid and refobjsubid = attnum
                    union all select refobjid, false from pg_depend where classid = 'pg_attrdef'::regclass and objid = d.oid) u (oid, owns)
                join pg_class s using (oid) join pg_sequence on seqrelid = s.oid
                where (attidentity <> '' or atthasdef) and s.relnamespace = (select relnamespace from pg_class where oid = attrelid)
                    and (attidentity <> '' or pg_get_expr(adbin, 0) = format('nextval(%L::regclass)', s.oid::regclass))
                group by 2, 3 limit 1) counter on true
            where attrelid = any (?::oid[]) and attnum > 0 and not attisdropped
                and (attnotnull or atthasdef or atttypid >= 16384 or k.oid is not null)""";

    private static final String OWN_TYPES =
            "select distinct atttypid from pg_attribute where attrelid = any (?::oid[]) and atttypid >= 16384";

    /** The declaration of a nullable column that has a built-in type, and no default or collation. */
    static final Declaration PLAIN =
            new Declaration(Declaration.POSTGRESQL, "", "", List.of(), false, "", Optional.empty());

    private final Database database;

    DeclarationReader(Database database) {
        this.database = database;
    }

    /** Returns declarations keyed by {@code tableOid/columnNumber}. Plain columns are omitted. */
    Map<String, Declaration> read(String tables) {
        Map<Long, List<Declaration.Part>> types = types(database.query(OWN_TYPES, row -> row.getLong(1), tables));
        return ImmutableMap.copyOf(database.query(
                COLUMNS,
                row -> Map.entry(row.getLong("attrelid") + "/" + row.getInt("attnum"), declaration(row, types)),
                tables));
    }

    /**
     * Returns the parts of each type that can be recreated in another database. Such a type contains no table's row
     * type, and no value that depends on its database.
     */
    Map<Long, List<Declaration.Part>> types(Collection<Long> oids) {
        Map<Long, List<Declaration.Part>> types = new HashMap<>();
        Set<Long> bound = new HashSet<>();
        if (!oids.isEmpty()) {
            database.query(
                    TYPES,
                    row -> row.getString(4).isEmpty()
                            ? bound.add(row.getLong(1))
                            : types.computeIfAbsent(row.getLong(1), root -> new ArrayList<>())
                                    .add(new Declaration.Part(
                                            Declaration.Part.Kind.valueOf(row.getString(4)),
                                            row.getLong(2),
                                            row.getString(3),
                                            row.getString(5),
                                            List.of((String[]) row.getArray(6).getArray()))),
                    CatalogReader.oidArray(oids.stream()));
        }
        types.keySet().removeAll(bound);
        return types;
    }

    private static Declaration declaration(ResultSet row, Map<Long, List<Declaration.Part>> types) throws SQLException {
        List<Declaration.Part> needs = new ArrayList<>(types.getOrDefault(row.getLong("atttypid"), List.of()));
        String type = needs.isEmpty() ? "" : row.getString("type");
        String collation = Objects.toString(row.getString("collation"), "");
        if (row.getString("collation_body") != null) {
            needs.add(new Declaration.Part(
                    Declaration.Part.Kind.COLLATION,
                    row.getLong("collation_id"),
                    collation,
                    row.getString("collation_body"),
                    List.of()));
        }
        return new Declaration(
                Declaration.POSTGRESQL,
                type,
                collation,
                List.copyOf(needs),
                row.getBoolean("not_null"),
                Objects.toString(row.getString("default_value"), ""),
                row.getString("counter") == null
                        ? Optional.empty()
                        : Optional.of(new Declaration.Counter(
                                Declaration.Counter.Bond.valueOf(row.getString("counter")),
                                row.getString("sequence"),
                                row.getString("options"))));
    }
}
