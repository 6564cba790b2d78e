package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The calls of Confluent's REST API that writing and reading need. */
final class SchemaRegistry {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern FORM = Pattern.compile("(https?://)(?:(.*)@)?([\\w.:\\[\\]-]+(?:/[\\w./~%-]*?)?)/*");
    private static final Pattern ESCAPES = Pattern.compile("(?:%\\p{XDigit}{2})++");
    private static final int TIMEOUT_MILLIS = 30_000;

    record Version(int id, String schema) {}

    private final String address;
    private final @Nullable String credentials;

    SchemaRegistry(String url) {
        Matcher parts = FORM.matcher(url);
        if (!parts.matches()) {
            throw new ConfigurationException("The schema registry's URL must look like https://host:8081");
        }
        address = parts.group(1) + parts.group(3);
        credentials = parts.group(2) == null
                ? null
                : ESCAPES.matcher(parts.group(2))
                        .replaceAll(escapes -> Matcher.quoteReplacement(URLDecoder.decode(escapes.group(), UTF_8)));
    }

    /**
     * Checks access to the registry. A 403 is ignored, since a role may be allowed to register schemas but not to list
     * them.
     */
    List<String> problems() {
        try {
            call("/subjects", null);
            return List.of();
        } catch (WakelineException failure) {
            return String.valueOf(failure.getMessage()).contains(" answered 403 ")
                    ? List.of()
                    : List.of(String.valueOf(failure.getMessage()));
        }
    }

    int register(String subject, String schema) {
        return call("/subjects/" + URLEncoder.encode(subject, UTF_8) + "/versions", Map.of("schema", schema))
                .path("id")
                .asInt();
    }

    /** Empty if there is no such subject, or the role may not read it. */
    Optional<Version> latest(String subject) {
        return read("/subjects/" + URLEncoder.encode(subject, UTF_8) + "/versions/latest")
                .map(latest -> new Version(
                        latest.path("id").asInt(), latest.path("schema").asText()));
    }

    /** Empty if there is no such id, or the role may not read it. */
    Optional<Version> find(int id) {
        return read("/schemas/ids/" + id)
                .map(found -> new Version(id, found.path("schema").asText()));
    }

    String schema(int id) {
        return call("/schemas/ids/" + id, null).path("schema").asText();
    }

    /** The one place that says which of a registry's answers are retried: a time-out, throttling, and the server's own errors. */
    private static boolean isTransient(int status) {
        return status == 408 || status == 429 || status >= 500;
    }

    private Optional<JsonNode> read(String path) {
        try {
            return Optional.of(call(path, null));
        } catch (RetryableException transientFailure) {
            throw transientFailure;
        } catch (WakelineException refused) {
            return Optional.empty();
        }
    }

    private JsonNode call(String path, @Nullable Map<String, String> body) {
        try {
            HttpURLConnection connection =
                    (HttpURLConnection) URI.create(address + path).toURL().openConnection();
            connection.setConnectTimeout(TIMEOUT_MILLIS);
            connection.setReadTimeout(TIMEOUT_MILLIS);
            connection.setInstanceFollowRedirects(false);
            connection.setRequestProperty("Accept", "application/vnd.schemaregistry.v1+json, application/json");
            if (credentials != null) {
                connection.setRequestProperty(
                        "Authorization", "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
            }
            if (body != null) {
                connection.setRequestProperty("Content-Type", "application/vnd.schemaregistry.v1+json");
                connection.setDoOutput(true);
                JSON.writeValue(connection.getOutputStream(), body);
            }
            int status = connection.getResponseCode();
            if (status / 100 == 2) {
                return JSON.readTree(connection.getInputStream());
            }
            InputStream error = connection.getErrorStream();
            String refusal = "The schema registry at " + address + " answered " + status + " to " + path + ": "
                    + (error == null ? "" : new String(error.readNBytes(500), UTF_8));
            connection.disconnect();
            throw isTransient(status) ? new RetryableException(refusal) : new WakelineException(refusal);
        } catch (IOException failure) {
            throw new RetryableException(
                    "The schema registry at " + address + " is out of reach: " + failure + ".", failure);
        }
    }
}
