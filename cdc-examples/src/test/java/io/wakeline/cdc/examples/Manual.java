package io.wakeline.cdc.examples;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The code blocks of the README and the pages under docs. */
final class Manual {
    private static final Path ROOT = Path.of("..");

    private Manual() {}

    static String[] pages() throws IOException {
        try (Stream<Path> files = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(Stream.of("README.md"), files.map(file -> "docs/" + file.getFileName()))
                    .filter(name -> name.endsWith(".md"))
                    .toArray(String[]::new);
        }
    }

    static List<String> blocks(String language, String... pages) throws IOException {
        List<String> blocks = new ArrayList<>();
        for (String page : pages) {
            Pattern.compile("(?s)```" + language + "\n(.*?)```")
                    .matcher(Files.readString(ROOT.resolve(page)))
                    .results()
                    .forEach(block -> blocks.add(block.group(1)));
        }
        return blocks;
    }
}
