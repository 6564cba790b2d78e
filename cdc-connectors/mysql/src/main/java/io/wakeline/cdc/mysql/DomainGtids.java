package io.wakeline.cdc.mysql;

import com.google.common.base.Joiner;
import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** MariaDB's GTID position: the last transaction of each domain, whichever server wrote it. */
record DomainGtids(SortedMap<String, Gtid> last) implements Gtids {
    private static final Pattern GTID = Pattern.compile("(\\d+)-(\\d+)-(\\d+)");

    /** Throws {@link IllegalArgumentException} if the text has another form, such as MySQL's. */
    static Gtids parse(String text) {
        Gtids all = new DomainGtids(new TreeMap<>());
        for (String gtid : Splitter.on(',').trimResults().omitEmptyStrings().split(text)) {
            Matcher parts = GTID.matcher(gtid);
            Preconditions.checkArgument(parts.matches(), "Not one of MariaDB's GTIDs: %s", gtid);
            all = all.with(
                    new Gtid(parts.group(1), Long.parseLong(parts.group(2)), Long.parseUnsignedLong(parts.group(3))));
        }
        return all;
    }

    /** From the event that opens each file. Of a domain's entries, the last is the latest. */
    static Gtids read(Wire list) {
        Gtids all = parse("");
        for (long left = list.little(4) & 0x0fffffff; left > 0; left--) {
            all = all.with(new Gtid(Long.toString(list.little(4)), list.little(4), list.little(8)));
        }
        return all;
    }

    @Override
    public Gtids with(Gtid next) {
        SortedMap<String, Gtid> all = new TreeMap<>(last);
        all.put(next.series(), next);
        return new DomainGtids(all);
    }

    @Override
    public boolean contains(Gtid gtid) {
        Gtid known = last.get(gtid.series());
        return known != null && Long.compareUnsigned(known.number(), gtid.number()) >= 0;
    }

    @Override
    public boolean containsAll(Gtids other) {
        return ((DomainGtids) other).last.values().stream().allMatch(this::contains);
    }

    @Override
    public void requestLog(Link link, long replicaId) {
        link.execute("set @slave_connect_state = '" + this + "', @slave_gtid_strict_mode = 1");
        link.send(EventStream.fromFile("", replicaId));
    }

    @Override
    public String toString() {
        return Joiner.on(',').join(last.values());
    }
}
