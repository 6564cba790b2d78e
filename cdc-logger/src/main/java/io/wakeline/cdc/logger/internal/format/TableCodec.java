package io.wakeline.cdc.logger.internal.format;

import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.io.ByteReader;
import io.wakeline.cdc.spi.io.ByteWriter;

/** The stored form of a table. */
final class TableCodec {
    private TableCodec() {}

    static void write(LoggedTable table, ByteWriter out) {
        SchemaCodec.write(table.schema(), out);
        out.writeAll(table.groups(), group -> out.writeVarint(group));
        out.writeAll(table.columnList(), out::writeText);
        out.writeAll(table.withheld(), id -> out.writeVarint(id));
        out.writeVarint(table.firstIn());
        out.writeVarint(table.loadedIn());
        out.writeText(table.staleReason());
    }

    static LoggedTable read(ByteReader in) {
        return new LoggedTable(
                SchemaCodec.read(in),
                in.readAll(in::readSize),
                in.readAll(in::readText),
                in.readAll(in::readSize),
                in.readVarint(),
                in.readVarint(),
                in.readText());
    }

    static LoggedTable readWithSentence(ByteReader in) {
        return read(in);
    }
}
