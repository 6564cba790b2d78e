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
 * The lost logs that a log has replaced. They are listed, one id per line, in the file {@code predecessors} in the
 * log's directory or an instance's folder. While that file exists, even a table's first load starts with a truncate.
 */
public record Predecessors(Path folder) {
    /**
     * Returns a new id for a log in this folder. The id is partly derived from the folder and the source, so that a
     * later log in the same folder can recognize this one as its predecessor.
     */
    public static LogId newId(Path folder, ChangeSource source) {
        return LogId.randomAt(folder.toAbsolutePath().normalize() + " " + source);
    }

    /**
     * Drops a log's stream at the source, such as its slot. Throws if an idle stream remains from a lost log in the
     * same directory.
     */
    public static void drop(LogId log, ChangeSource source) {
        source.drop(log);
        ConfigurationException.throwIfAny(source.streams().stream()
                .filter(stream -> !stream.inUse() && stream.log().sharesPlaceWith(log))
                .map(stream -> "The source still keeps the changes for log " + stream.log()
                        + ", which was in this directory before it was lost. " + stream.description())
                .toList());
    }

    /**
     * Returns the exception that refuses a start after the directory was lost. {@code sign} begins the message, and
     * says what evidence was found and where.
     */
    public static ConfigurationException refusal(String sign) {
        return new ConfigurationException(sign
                + ", so this pipeline has run before and has lost its directory. Starting afresh would leave deleted rows in its targets."
                + " Restore or mount the directory if you can. If that log belongs to another pipeline with the same path, give this pipeline a different directory."
                + " To take the targets over and load them again, run: "
                + Remedies.recover());
    }

    /**
     * Returns whether the log has a predecessor, in which case consumers may hold rows that this log never contained.
     */
    public boolean exist() {
        return Files.exists(file());
    }

    /** Returns the ids of the predecessors, as far as they are known. */
    public Set<LogId> ids() {
        try {
            return exist()
                    ? Files.readAllLines(file()).stream().map(LogId::parse).collect(Collectors.toSet())
                    : Set.of();
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + file(), failure);
        }
    }

    /** Durably records these predecessors. An empty collection records only that a predecessor existed. */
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

    /**
     * Throws if the source still has an unused stream, such as a replication slot, for an earlier log in this folder.
     */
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
