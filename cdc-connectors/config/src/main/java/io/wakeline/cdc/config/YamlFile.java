package io.wakeline.cdc.config;

import io.wakeline.cdc.ConfigurationException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.composer.Composer;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.scanner.StreamReader;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** A YAML file. */
final class YamlFile extends Document {
    private static final Pattern VARIABLE = Pattern.compile("\\$(\\$)?\\{([A-Za-z_][A-Za-z0-9_]*)}");

    private static final int MAX_BYTES = 2 << 20;
    private static final LoadSettings YAML = LoadSettings.builder()
            .setSchema(new CoreSchema())
            .setCodePointLimit(MAX_BYTES)
            .setMaxAliasesForCollections(1000)
            .setBufferSize(64 << 10)
            .build();

    private final Path path;
    private final Map<String, String> environment;

    YamlFile(Path path, Map<String, String> environment) {
        this.path = path;
        this.environment = environment;
    }

    @Override
    Block root() {
        try (InputStream in = Files.newInputStream(path)) {
            // The YAML library's own limit does not count comments.
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new ConfigurationException(path + " is larger than 2 MB, so it cannot be a configuration");
            }
            Node root = new Composer(
                            YAML,
                            new BoundedParser(
                                    YAML,
                                    new StreamReader(YAML, new YamlUnicodeReader(new ByteArrayInputStream(bytes)))))
                    .getSingleNode()
                    .orElseThrow(() -> new ConfigurationException(path + " is empty"));
            return block(root, "the file");
        } catch (NoSuchFileException missing) {
            throw new ConfigurationException(path + " does not exist");
        } catch (MarkedYamlEngineException malformed) {
            int line =
                    malformed.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1);
            // Cut off the text that the parser quotes, which may be a secret.
            String problem = malformed
                    .getProblem()
                    .replaceFirst("(?s)(?<=alias|character|handle|but found)[ :].*", " that is not allowed there")
                    .replace("found that", "found text that");
            throw new ConfigurationException(
                    path + ":" + line + ": this is not valid YAML: " + problem + ". Indent with spaces, "
                            + "and put quotes around a value that starts with * or holds a colon, a brace or a comma");
        } catch (IOException | YamlEngineException unreadable) {
            throw new ConfigurationException(path + " cannot be read as YAML in UTF-8: " + unreadable.getMessage());
        }
    }

    @Override
    String place(Node node) {
        return path + ":" + lineOf(node);
    }

    @Override
    String canonical(String key) {
        return key.toLowerCase(Locale.ROOT);
    }

    @Override
    List<Node> asList(Node single) {
        return List.of(single);
    }

    @Override
    Map<String, Node> dotted(Map<String, Node> entries) {
        return entries;
    }

    @Override
    Path resolve(Path relative) {
        return path.toAbsolutePath().resolveSibling(relative).normalize();
    }

    /**
     * Replaces <code>${NAME}</code> from the environment. <code>$${NAME}</code> is the escape for a literal
     * <code>${NAME}</code>.
     */
    @Override
    String text(ScalarNode node) {
        return VARIABLE.matcher(node.getValue()).replaceAll(match -> {
            String value = match.group(1) != null ? match.group().substring(1) : environment.get(match.group(2));
            if (value == null) {
                reject(node, "the environment variable " + match.group(2) + " is not set");
            }
            return Matcher.quoteReplacement(Objects.toString(value, ""));
        });
    }
}
