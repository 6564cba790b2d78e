package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.TableName;
import java.util.HexFormat;

/** Names and values in SQL. Values go in hexadecimal, so that nothing in them needs an escape. */
final class Literals {
    private Literals() {}

    static String name(String identifier) {
        return "`" + identifier.replace("`", "``") + "`";
    }

    static String name(TableName table) {
        return name(table.schema()) + "." + name(table.name());
    }

    static String bytes(byte[] value) {
        return "x'" + HexFormat.of().formatHex(value) + "'";
    }

    static String text(String value) {
        return "_utf8mb4 " + bytes(value.getBytes(UTF_8));
    }
}
