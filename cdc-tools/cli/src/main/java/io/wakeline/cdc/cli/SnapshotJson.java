package io.wakeline.cdc.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.StdKeySerializers;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Snapshot;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A snapshot as JSON, under its records' own names. Durations are seconds, and what is not known is null. */
final class SnapshotJson {
    private static final ObjectMapper MAPPER = new ObjectMapper()
            .registerModule(new SimpleModule()
                    .addSerializer(TableName.class, ToStringSerializer.instance)
                    .addSerializer(Instant.class, ToStringSerializer.instance)
                    .addSerializer(Duration.class, as(time -> time.toMillis() / 1000.0))
                    .addSerializer(OptionalLong.class, as(value -> value.isPresent() ? value.getAsLong() : null))
                    .addSerializer(Optional.class, SnapshotJson.<Object>as(value -> ((Optional<?>) value).orElse(null)))
                    .addKeySerializer(Operation.class, new StdKeySerializers.Default(-1, Operation.class)));

    private SnapshotJson() {}

    static String of(Snapshot snapshot) {
        return MAPPER.valueToTree(snapshot).toString();
    }

    private static <T> JsonSerializer<T> as(Function<T, @Nullable Object> plain) {
        return new JsonSerializer<>() {
            @Override
            public void serialize(T value, JsonGenerator json, SerializerProvider provider) throws IOException {
                provider.defaultSerializeValue(plain.apply(value), json);
            }
        };
    }
}
