package io.wakeline.cdc.jdbc.internal.dialect;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import io.wakeline.cdc.Column;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads JSON for the types that store a document and not its text: PostgreSQL's {@code jsonb} and MySQL's {@code json}. */
public final class JsonText {

    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private JsonText() {}

    /** Whether the source treats the column as JSON, so that whitespace and the order of keys do not matter. */
    public static boolean isJson(Column column) {
        return column.type().sourceName().matches("jsonb?")
                || column.declaration().type().equals("json");
    }

    /**
     * Returns the document's numbers as written. Empty if the text is not JSON, or has a duplicate key, which these
     * types would drop.
     */
    public static Optional<List<String>> numbers(String text) {
        List<String> numbers = new ArrayList<>();
        try (JsonParser parser = JSON.createParser(text)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isNumeric()) {
                    numbers.add(parser.getText());
                }
            }
            return Optional.of(numbers);
        } catch (IOException malformed) {
            return Optional.empty();
        }
    }

    /** Returns a form that is the same for equal documents. Text that is not JSON is returned unchanged. */
    public static String canonical(String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            return parser.nextToken() == null ? text : canonical(parser);
        } catch (IOException | NumberFormatException malformed) {
            return text;
        }
    }

    private static String canonical(JsonParser parser) throws IOException {
        JsonToken token = parser.currentToken();
        if (!token.isStructStart()) {
            return token.isNumeric()
                    ? parser.getDecimalValue().stripTrailingZeros().toString()
                    : token.isBoolean() || token == JsonToken.VALUE_NULL
                            ? parser.getText()
                            : parser.getTextLength() + "'" + parser.getText();
        }
        List<String> parts = new ArrayList<>();
        while (!parser.nextToken().isStructEnd()) {
            String part = canonical(parser);
            if (token == JsonToken.START_OBJECT) {
                parser.nextToken();
                part += ":" + canonical(parser);
            }
            parts.add(part);
        }
        return token == JsonToken.START_OBJECT
                ? parts.stream().sorted().collect(Collectors.joining(",", "{", "}"))
                : parts.stream().collect(Collectors.joining(",", "[", "]"));
    }
}
