package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code cdc init}. */
@Command(name = "init", description = "Writes a commented configuration for a database.")
final class InitCommand implements Callable<Integer> {
    private static final Pattern URL = Pattern.compile("(?:jdbc:)?(\\w+):(?://(?:([^:@/]+)(?::[^/]*)?@)?)?(.*)");
    private static final Pattern SECRET = Pattern.compile("(?i)(?<=[?&;])\\w*password=[^&;]*[&;]?");

    /** A parameter with no value that follows a password is the rest of it. */
    private static final Pattern AFTER_SECRET = Pattern.compile("(?i)password=[^&;]*[&;][^&;=]+(?:[&;]|$)");

    @Parameters(index = "0", paramLabel = "FILE", description = "The file to write.")
    private Path file = Path.of("");

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "URL",
            description = "Such as jdbc:postgresql://localhost:5432/shop.")
    private String url = "";

    @Option(names = "--url", paramLabel = "URL", description = "The database's URL, as an option.")
    private String urlOption = "";

    @Override
    public Integer call() throws IOException {
        String given = url + urlOption;
        Matcher parts = URL.matcher(given);
        if (!parts.matches()) {
            throw new ConfigurationException("Give the database's URL, such as jdbc:postgresql://localhost:5432/shop");
        } else if (given.contains("://")
                && !parts.group(1).equals("oracle")
                && (parts.group(3).matches("[^?;]*@.*")
                        || AFTER_SECRET.matcher(given).find()
                        || (parts.group(1).matches("postgres.*|mariadb|mysql")
                                && Secrets.isMisplacedIn(parts.group(3))))) {
            throw new ConfigurationException(
                    "Give the URL without its password; the file takes that from the environment");
        } else if (Files.exists(file)) {
            throw new ConfigurationException(file + " exists already");
        }
        boolean postgres = parts.group(1).startsWith("postgres");
        String address = "jdbc:" + (postgres ? "postgresql" : parts.group(1)) + (given.contains("://") ? "://" : ":")
                + parts.group(3);
        String plain = SECRET.matcher(address).replaceAll("").replaceFirst("[?&;]$", "");
        String user = Pattern.compile("[?&;]user=([^&;]+)")
                .matcher(plain)
                .results()
                .map(match -> match.group(1))
                .findFirst()
                .orElse(Objects.toString(parts.group(2), "cdc"));
        // There a database is a schema, and the server may have many.
        String database = Pattern.compile("jdbc:(?:mariadb|mysql)://[^/]*/(\\w+)(?:\\?.*)?")
                .matcher(plain)
                .results()
                .map(match -> match.group(1))
                .findFirst()
                .orElse("*");
        boolean hadPassword = !plain.equals(address) || given.matches("[^/]*//[^/:]*:[^/]*@.*");
        try (InputStream template = requireNonNull(InitCommand.class.getResourceAsStream("template.yaml"))) {
            String text = new String(template.readAllBytes(), UTF_8)
                    .replace("@type@", postgres ? "postgres" : parts.group(1))
                    .replace("@password@", hadPassword ? "" : "# ")
                    .replace("@tables@", postgres ? "public.*" : "\"" + database + ".*\"")
                    .replace("@schema@", postgres ? "public" : database.replace("*", "shop"))
                    .replace("@user@", user.replace("'", "''"))
                    .replace("@url@", plain.replace("'", "''"));
            DurableFiles.replace(file, text.getBytes(UTF_8));
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + file, failure);
        }
        System.err.println("Wrote " + file + (hadPassword ? ", without the password: put that in CDC_PASSWORD" : "")
                + ". Next: cdc check " + file);
        return 0;
    }
}
