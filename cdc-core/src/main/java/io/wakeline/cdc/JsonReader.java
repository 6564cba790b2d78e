package io.wakeline.cdc;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Binds JSON through Jackson, whose classes are loaded only once a row needs them. */
final class JsonReader implements CellReader {
    /**
     * Follows the rules for rows: unknown properties are ignored, fractions are not truncated, and nothing is coerced
     * to zero or null.
     */
    private static final ObjectMapper DEFAULT = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .build())
            .addModules(new JavaTimeModule(), new Jdk8Module())
            .withCoercionConfigDefaults(
                    config -> config.setCoercion(CoercionInputShape.EmptyString, CoercionAction.Fail))
            .enable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private final ObjectReader reader;

    private JsonReader(ObjectReader reader) {
        this.reader = reader;
    }

    static CellReader of(Type target, @Nullable ObjectMapper own) {
        ObjectMapper mapper = own == null ? DEFAULT : own;
        ObjectReader reader = mapper.readerFor(mapper.constructType(target));
        return new JsonReader(
                target instanceof Class<?> type && type.isPrimitive()
                        ? reader.with(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
                        : reader);
    }

    /** Jackson's messages are not passed on, because they quote the value (except those about a class). */
    @Override
    public @Nullable Object read(Cell cell) {
        try {
            return reader.readValue(cell.asBytes());
        } catch (InvalidDefinitionException ofClass) {
            throw new Mismatch("Jackson cannot construct a " + ofClass.getType()
                    + ". Give that class a creator, or pass a mapper that can construct it");
        } catch (JsonMappingException unfit) {
            String path = unfit.getPath().stream()
                    .map(step -> step.getFieldName() == null
                            ? "[" + step.getIndex() + "]"
                            : step.getFrom() instanceof Map ? ".*" : "." + step.getFieldName())
                    .collect(Collectors.joining());
            throw new Mismatch("its JSON does not fit at $" + path + " ("
                    + unfit.getClass().getSimpleName() + ")");
        } catch (IOException malformed) {
            throw new Mismatch("it does not hold JSON that Jackson reads ("
                    + malformed.getClass().getSimpleName() + ")");
        }
    }
}
