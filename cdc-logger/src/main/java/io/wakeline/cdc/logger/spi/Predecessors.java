package io.wakeline.cdc.logger.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceStream;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The lost logs whose place a log has taken, in the file {@code predecessors} of its directory or of an instance's folder,
 * one id a line. While that file exists, even a table's first load opens with a truncate.
 */
public record Predecessors(Path folder) {
    /** The id for a log in this folder, by which a later one there will know it as its predecessor. */
    public static LogId newId(Path folder, ChangeSource source) {
        return LogId.randomAt(folder.toAbsolutePath().normalize() + " " + source);
    }

    /** What a start is refused with. The sign says what was found, and where. */
    /** Drops a log's stream at the source, such as its slot. Throws if an idle stream remains from a lost log in the same directory. */
    public static void drop(LogId log, ChangeSource source) {
        source.drop(log);
        ConfigurationException.throwIfAny(source.streams().stream()
                .filter(stream -> !stream.inUse() && stream.log().sharesPlaceWith(log))
                .map(stream -> "The source still keeps the changes for log " + stream.log()
                        + ", which was in this directory before it was lost. " + stream.description())
                .toList());
    }

    public static ConfigurationException refusal(String sign) {
        return new ConfigurationException(sign
                + ", so this pipeline has run before and has lost its directory. Starting afresh would leave deleted rows in its targets."
                + " Restore or mount the directory if you can. If that log is another pipeline's, at the same path, give this one another."
                + " To take the targets over and load them again, run: "
                + Remedies.recover());
    }

    /** Whether consumers may hold rows that this log has never had. */
    public boolean exist() {
        return Files.exists(file());
    }

    /** Those that are known by their ids. */
    public Set<LogId> ids() {
        try {
            return exist()
                    ? Files.readAllLines(file()).stream().map(LogId::parse).collect(Collectors.toSet())
                    : Set.of();
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + file(), failure);
        }
    }

    /** With no id, it only records that there was one. */
    public void add(Collection<LogId> lost) {
        String lines = Stream.concat(ids().stream(), lost.stream())
                .distinct()
                .map(id -> id + "\n")
                .collect(Collectors.joining());
        try {
            DurableFiles.createDirectories(folder);
            DurableFiles.replace(file(), lines.getBytes(UTF_8));
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + file(), failure);
        }
    }

    /** Throws if the source keeps a stream, which nobody reads, for an earlier log of this folder. */
    public void requireNoneLeft(LogId log, List<SourceStream> streams) {
        for (SourceStream stream : streams) {
            if (!stream.inUse() && !stream.log().equals(log) && stream.log().sharesPlaceWith(log)) {
                throw refusal("The source still keeps the changes for log " + stream.log() + " of " + folder);
            }
        }
    }

    private Path file() {
        return folder.resolve("predecessors");
    }
}
