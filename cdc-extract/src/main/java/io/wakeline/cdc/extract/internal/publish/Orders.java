package io.wakeline.cdc.extract.internal.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Carries an order for one instance to the process that runs it, through the instance's folder. Whoever deletes the
 * order's file has it: the process that carries it out, or the sender that gives up.
 */
public record Orders(Path folder) {
    private static final String ORDER = "order";
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration TO_ANSWER = Duration.ofMinutes(1);

    /** What an instance can be told. */
    public enum Kind {
        STOP,
        RESTART
    }

    /** Returns false if no process took the order in time, and throws if it could not carry it out. */
    public boolean send(Kind kind, Duration patience) {
        String name = "answer-" + UUID.randomUUID();
        Path order = folder.resolve(ORDER);
        Path answer = folder.resolve(name);
        try {
            DurableFiles.replace(order, (kind + " " + name).getBytes(UTF_8));
            for (Deadline taken = Deadline.after(patience); Files.exists(order); Threads.sleep(Deadline.after(POLL))) {
                if (taken.passed() && Files.deleteIfExists(order)) {
                    return false;
                }
            }
            for (Deadline done = Deadline.after(TO_ANSWER);
                    !Files.exists(answer);
                    Threads.sleep(Deadline.after(POLL))) {
                if (done.passed()) {
                    throw new WakelineException(
                            "The process that runs the instance has not answered. Look at its status");
                }
            }
            String failure = Files.readString(answer);
            Files.delete(answer);
            if (!failure.isEmpty()) {
                throw new WakelineException(failure);
            }
            return true;
        } catch (IOException failure) {
            throw WakelineException.cannot("send an order through " + folder, failure);
        }
    }

    /** Carries out the order that waits, if there is one and it is this process's business. */
    public void serve(Predicate<Kind> ours, Consumer<Kind> action) throws IOException {
        Path order = folder.resolve(ORDER);
        String[] words;
        try {
            words = Files.exists(order) ? Files.readString(order).split(" ", -1) : new String[0];
        } catch (NoSuchFileException withdrawn) {
            return;
        }
        Optional<Kind> kind = Stream.of(Kind.values())
                .filter(each -> words.length == 2 && words[0].equals(each.name()) && words[1].matches("answer-[\\w-]+"))
                .findFirst();
        if (kind.filter(ours).isPresent() && Files.deleteIfExists(order)) {
            String failure = "";
            try {
                action.accept(kind.get());
            } catch (WakelineException refused) {
                failure = String.valueOf(refused.getMessage());
            }
            DurableFiles.replace(folder.resolve(words[1]), failure.getBytes(UTF_8));
        }
    }

    /** Drops an order whose sender has died. */
    public void clear() {
        try {
            Files.deleteIfExists(folder.resolve(ORDER));
        } catch (IOException failure) {
            throw WakelineException.cannot("delete an order in " + folder, failure);
        }
    }
}
