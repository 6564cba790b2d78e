package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.stream.IntStream;

/** A statement in the binary log, with what is needed to read it as the server did. */
record Query(String database, String sql, long sqlMode, boolean mayBeOfTemporaryTable, boolean runsMariaDbComments) {
    private static final long ANSI_QUOTES = 1 << 2;
    private static final long OTHER_DIALECTS = 0x1f << 8;
    private static final long NO_BACKSLASH_ESCAPES = 1 << 20;
    private static final long STRICT = 3 << 21;
    private static final long REAL_AS_FLOAT = 1;
    private static final long EMPTY_STRING_IS_NULL = 1L << 32;
    private static final int LOADS_DATA = 18;

    /** Text that the server itself has printed, such as a column's type. */
    static Query printed(String text) {
        return printed("", text);
    }

    static Query printed(String database, String text) {
        return new Query(database, text, 0, false, true);
    }

    /** Returns this statement as that kind of server parses it. */
    Query of(Flavor flavor) {
        return new Query(database, sql, sqlMode, mayBeOfTemporaryTable, flavor == Flavor.MARIADB);
    }

    static Query of(Event event, Charsets charsets) {
        Wire in = event.body();
        in.skip(8);
        int databaseLength = in.u8();
        in.skip(2);
        int variablesLength = in.u16();
        in.skip(event.type() == LOADS_DATA ? 13 : 0);
        Wire variables = in.slice(variablesLength);
        String database = in.text(databaseLength);
        in.skip(1);
        long mode = 0;
        int collation = 0;
        // The server writes these first, and in this order: flags, mode, catalog, auto-increment and character sets.
        while (variables.remaining() > 0 && collation == 0) {
            switch (variables.u8()) {
                case 0, 3 -> variables.skip(4);
                case 1 -> mode = variables.little(8);
                case 6 -> variables.skip(variables.u8());
                case 4 -> collation = variables.u16();
                default -> variables.skip(variables.remaining());
            }
        }
        Wire text = event.isCompressed() ? Zlib.expand(in) : in;
        byte[] bytes = text.take(text.remaining());
        boolean ascii = IntStream.range(0, bytes.length).allMatch(index -> bytes[index] >= 0);
        return new Query(
                database,
                ascii || collation == 0
                        ? new String(bytes, UTF_8)
                        : charsets.named(charsets.ofCollation(collation)).decode(bytes),
                mode,
                event.dependsOnSession(),
                true);
    }

    boolean quotesNames() {
        return (sqlMode & ANSI_QUOTES) != 0;
    }

    boolean hasEscapes() {
        return (sqlMode & NO_BACKSLASH_ESCAPES) == 0;
    }

    /** Whether a value that does not fit fails the statement, instead of being adjusted. */
    boolean isStrict() {
        return (sqlMode & STRICT) != 0;
    }

    /** Whether types and constants mean what they usually do. */
    boolean isUsualDialect() {
        return (sqlMode & (OTHER_DIALECTS | REAL_AS_FLOAT | EMPTY_STRING_IS_NULL)) == 0;
    }

    /** Omits the SQL, which may contain row values. */
    @Override
    public String toString() {
        return "a statement";
    }
}
