package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.common.primitives.Bytes;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.JsonEncoder;

/** The sink's own keys, such as {@code {"id":1}}. In a shared topic they name the table, so that two tables' keys differ. */
final class JsonKeys implements MessageFormat.Keys {
    private static final byte[] END = {'}'};

    private final JsonEncoder json = new JsonEncoder();
    private final byte[] prefix;

    JsonKeys(TableName table, Routing routing) {
        String quoted = new String(JsonStringEncoder.getInstance().quoteAsString(table.toString()));
        prefix = (routing.topic() == null ? "" : "{\"table\":\"" + quoted + "\",\"key\":").getBytes(UTF_8);
    }

    @Override
    public byte[] encode(Row key, Change change) {
        return prefix.length == 0 ? json.encode(key) : Bytes.concat(prefix, json.encode(key), END);
    }

    @Override
    public byte[] prefix() {
        return prefix.clone();
    }
}
