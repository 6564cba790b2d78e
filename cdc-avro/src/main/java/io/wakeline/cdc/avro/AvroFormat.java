package io.wakeline.cdc.avro;

import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.Settings;

/**
 * The form of Avro messages.
 *
 * @param wrapped whether each record is embedded as a string in a wrapper record, whose fields are the same for every
 *     table
 */
public record AvroFormat(AvroLayout layout, boolean wrapped, AvroEncoding encoding) {
    /** Returns the format with this layout, the binary encoding and no wrapper. */
    public static AvroFormat of(AvroLayout layout) {
        return new AvroFormat(layout, false, AvroEncoding.BINARY);
    }

    /** Reads the keys {@code layout}, {@code wrapper} and {@code encoding}. */
    public static AvroFormat read(Settings settings) {
        return new AvroFormat(
                settings.choice("layout", AvroLayout.class).orElse(AvroLayout.FLAT),
                settings.flag("wrapper").orElse(false),
                settings.choice("encoding", AvroEncoding.class).orElse(AvroEncoding.BINARY));
    }

    /**
     * Returns a copy that embeds each record as a string in a wrapper record, whose fields are the same for every
     * table.
     */
    public AvroFormat inWrapper() {
        return new AvroFormat(layout, true, encoding);
    }

    /** Returns a copy that uses Avro's JSON encoding. */
    public AvroFormat inJson() {
        return new AvroFormat(layout, wrapped, AvroEncoding.JSON);
    }

    TableLayout layOut(TableSchema table) {
        TableLayout plain = layout == AvroLayout.GENERIC ? new GenericLayout() : new TypedLayout(table, layout);
        TableLayout outer = wrapped ? new WrapperLayout(table.table(), plain) : plain;
        return encoding == AvroEncoding.JSON ? new JsonLayout(outer) : outer;
    }
}
