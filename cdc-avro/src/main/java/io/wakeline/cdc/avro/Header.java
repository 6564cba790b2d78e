package io.wakeline.cdc.avro;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.avro.Schema;

/** The three fields that every message starts with. */
final class Header {
    static final List<String> NAMES = List.of("INFA_SEQUENCE", "INFA_TABLE_NAME", "INFA_OP_TYPE");

    private final Map<Operation, byte[]> rest = new EnumMap<>(Operation.class);

    Header(TableName table) {
        for (Operation operation : Operation.values()) {
            ByteWriter bytes = new ByteWriter();
            AvroType.writeString(table.toString(), bytes);
            AvroType.writeString(eventName(operation), bytes);
            rest.put(operation, bytes.toByteArray());
        }
    }

    static List<Schema.Field> fields() {
        return NAMES.stream()
                .map(name -> new Schema.Field(name, Schema.create(Schema.Type.STRING)))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    static String eventName(Operation operation) {
        return (operation == Operation.LOAD ? Operation.INSERT : operation).name() + "_EVENT";
    }

    void write(Change change, ByteWriter out) {
        out.writeSigned(Position.TOKEN_LENGTH);
        change.position().writeToken(out);
        out.write(requireNonNull(rest.get(change.operation())));
    }
}
