package io.wakeline.cdc.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The code blocks of the README and the pages under docs. */
public final class Manual {
    public static final Path ROOT = Stream.iterate(Path.of("").toAbsolutePath(), Path::getParent)
            .filter(folder -> Files.exists(folder.resolve("CHANGELOG.md")))
            .findFirst()
            .orElseThrow();

    private Manual() {}

    public static String[] pages() throws IOException {
        try (Stream<Path> files = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(Stream.of("README.md"), files.map(file -> "docs/" + file.getFileName()))
                    .filter(name -> name.endsWith(".md"))
                    .toArray(String[]::new);
        }
    }

    public static List<String> blocks(String language, String... pages) throws IOException {
        List<String> blocks = new ArrayList<>();
        for (String page : pages) {
            Pattern.compile("(?s)```(\\w*)\n(.*?)```")
                    .matcher(Files.readString(ROOT.resolve(page)))
                    .results()
                    .filter(block -> block.group(1).equals(language))
                    .forEach(block -> blocks.add(block.group(2)));
        }
        return blocks;
    }
}
