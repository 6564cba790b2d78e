package io.wakeline.cdc.mysql;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.StreamReadConstraints;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.UnaryOperator;

/**
 * Writes a value of MySQL's {@code JSON} type as SQL. The server reads each fraction in JSON text as a double, and may
 * miss a long one by its last digit. So {@code 19.90} and the like are set again from SQL's own literals, which are exact.
 */
final class JsonLiteral {
    /** The server reads a number of up to this many characters exactly, if it has no exponent. */
    private static final int EXACT_LENGTH = 15;

    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNameLength(1 << 16).build())
            .build();

    private JsonLiteral() {}

    /**
     * Returns an SQL expression for the document.
     *
     * @param document JSON text as MySQL prints it
     * @param quote turns a string into an SQL literal
     */
    static String of(String document, UnaryOperator<String> quote) {
        StringBuilder numbers = new StringBuilder();
        try (JsonParser parser = JSON.createParser(document)) {
            while (parser.nextToken() != null) {
                if (!parser.currentToken().isNumeric()) {
                    continue;
                }
                String number = parser.getText();
                boolean isDouble = number.equals(BinaryJson.printDouble(Double.parseDouble(number)));
                boolean isDecimal = !isDouble && number.contains(".");
                if (isDecimal || number.contains("e") || number.length() > EXACT_LENGTH) {
                    numbers.append(", ")
                            .append(quote.apply(path(parser.getParsingContext())))
                            .append(", ")
                            .append(isDouble && !number.contains("e") ? number + "e0" : number);
                }
            }
        } catch (IOException malformed) {
            throw new UncheckedIOException(malformed);
        }
        return numbers.isEmpty() ? quote.apply(document) : "JSON_REPLACE(" + quote.apply(document) + numbers + ")";
    }

    private static String path(JsonStreamContext at) {
        return at.inRoot()
                ? "$"
                : path(at.getParent())
                        + (at.inArray()
                                ? "[" + at.getCurrentIndex() + "]"
                                : "." + BinaryJson.quoted(at.getCurrentName()));
    }
}
