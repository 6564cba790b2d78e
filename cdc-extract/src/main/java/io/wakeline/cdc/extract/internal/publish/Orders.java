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
 * Sends an order to the process that runs an instance, through a file in the instance's folder. Whoever deletes the
 * file claims the order: either the process that executes it, or the sender on timeout.
 */
public record Orders(Path folder) {
    private static final String ORDER = "order";
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(1);

    /** The orders that an instance accepts. */
    public enum Kind {
        STOP,
        RESTART
    }

    /** Returns false if no process claimed the order in time. Throws if the order was claimed but failed. */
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
            for (Deadline done = Deadline.after(ANSWER_TIMEOUT);
                    !Files.exists(answer);
                    Threads.sleep(Deadline.after(POLL))) {
                if (done.passed()) {
                    throw new WakelineException(
                            "The process that runs the instance has not answered. Check its status");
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

    /** Executes the pending order, if there is one and this process is responsible for it. */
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
