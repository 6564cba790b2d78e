package io.wakeline.cdc.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.Jazzer;
import com.code_intelligence.jazzer.sanitizers.Constants;
import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs Jazzer in a JVM of its own, since its agent would instrument the classes of other tests. An exception, a stack
 * overflow, a full heap and a hang each fail the test. The random seed and the number of runs are fixed, unless {@code
 * -Dfuzz.seconds} asks for a longer search from a new seed.
 */
public final class Fuzzer {
    /** Seeds have this as a row's value, and no message may show it. */
    public static final String VALUE = "s3cr3t";

    /** Stands between the messages of one input, so that a mutation can make one longer. */
    private static final String SEPARATOR = "~|~";

    private static final Pattern COVERAGE = Pattern.compile("(?:INITED|DONE) +cov: \\d+ ft: (\\d+)");

    private Fuzzer() {}

    /**
     * Mutates the seeds, and passes each input to the target's {@code public static void fuzzerTestOneInput(byte[])}.
     *
     * @param folder the target's working directory
     * @param words what mutations may insert, such as keywords
     */
    public static void run(Class<?> target, Path folder, int runs, List<byte[]> seeds, String... words)
            throws IOException, InterruptedException {
        List<String> seedFiles = new ArrayList<>();
        for (byte[] seed : seeds) {
            seedFiles.add(Files.write(folder.resolve("seed-" + seedFiles.size()), seed)
                    .toString());
        }
        Files.write(
                folder.resolve("words"),
                Stream.concat(Stream.of(SEPARATOR), Stream.of(words))
                        .map(word -> '"' + HexFormat.of().withPrefix("\\x").formatHex(word.getBytes(UTF_8)) + '"')
                        .toList());
        int seconds = Integer.getInteger("fuzz.seconds", 0);
        Programs.Run run = Programs.start(
                folder,
                List.of(
                        Programs.JAVA,
                        "-Xmx256m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:-OmitStackTraceInFastThrow",
                        "-XX:+EnableDynamicAgentLoading",
                        "-Djava.io.tmpdir=" + folder,
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Jazzer.class.getName(),
                        "--target_class=" + target.getName(),
                        "--instrumentation_includes=io.wakeline.**",
                        "--custom_hook_includes=io.wakeline.**",
                        // They look for injections, and take seconds to install.
                        "--disabled_hooks=" + String.join(File.pathSeparator, Constants.SANITIZER_HOOK_NAMES),
                        "--keep_going=" + Integer.getInteger("fuzz.findings", 1),
                        "-seed_inputs=" + String.join(",", seedFiles),
                        "-dict=words",
                        "-max_len=2048",
                        "-len_control=10",
                        "-timeout=60",
                        "-seed=" + (seconds == 0 ? 1 : 0),
                        seconds == 0 ? "-runs=" + runs : "-max_total_time=" + seconds));
        try {
            run.process().waitFor();
        } finally {
            run.kill();
        }
        // libFuzzer prints the inputs' own bytes, which need not be UTF-8.
        String report = Files.readString(run.errorFile(), ISO_8859_1);
        String findings = report.replaceAll("(?m)^(#\\d+\\s+(NEW|REDUCE|pulse)|INFO: |\").*\\R", "");
        System.out.println(target.getName() + " "
                + findings.lines().filter(line -> line.matches("(#\\d|Done).*")).toList());
        assertThat(run.status()).as(findings).isZero();
        assertThat(findings).doesNotContain("Java Exception");
        List<Integer> features = COVERAGE.matcher(report)
                .results()
                .map(found -> Integer.valueOf(found.group(1)))
                .toList();
        assertThat(features).as(findings).hasSize(2);
        assertThat(features.get(1))
                .as("mutations reach code that the seeds do not")
                .isGreaterThan(features.get(0));
    }

    public static List<byte[]> texts(String... seeds) {
        return Stream.of(seeds).map(seed -> seed.getBytes(UTF_8)).toList();
    }

    /** One input of several messages. */
    public static byte[] join(byte[]... messages) {
        return Stream.of(messages)
                .map(message -> new String(message, ISO_8859_1))
                .collect(Collectors.joining(SEPARATOR))
                .getBytes(ISO_8859_1);
    }

    /** The messages of an input. None is empty. */
    public static List<byte[]> split(byte[] input) {
        return Splitter.on(SEPARATOR)
                .omitEmptyStrings()
                .splitToStream(new String(input, ISO_8859_1))
                .map(message -> message.getBytes(ISO_8859_1))
                .toList();
    }

    public static void requireNoValue(Throwable refusal) {
        if (Throwables.getCausalChain(refusal).toString().contains(VALUE)) {
            throw new AssertionError("A message shows a row's value", refusal);
        }
    }
}
