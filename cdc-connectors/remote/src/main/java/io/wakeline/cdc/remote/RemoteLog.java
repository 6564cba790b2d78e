package io.wakeline.cdc.remote;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.FrameCursor;
import io.wakeline.cdc.logger.spi.FramePlace;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LogStateCodec;
import io.wakeline.cdc.logger.spi.SeekTarget;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.net.URI;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A log on another machine, read through a {@link Listener}. Extractions and publishers use it like a local log, and a
 * named consumer holds back retention on the listener's machine. It fetches only the groups that are read, verifies
 * every checksum, and resumes after a lost connection.
 */
public final class RemoteLog implements ChangeLog {
    private static final Duration FIRST_WAIT = Duration.ofSeconds(10);

    private record Seen(LogState state, long manifest) {}

    private final Transport transport;
    private final ChangeLog local;
    private final AtomicReference<@Nullable Seen> seen = new AtomicReference<>();

    private RemoteLog(Transport transport, Path directory) {
        this.transport = transport;
        this.local = ChangeLog.open(directory);
    }

    /**
     * Returns a builder for the log that the listener at this URL serves, such as {@code https://host:7480}. Plain
     * {@code http} is allowed only for loopback. The listener's token is required.
     */
    public static Builder builder(String url) {
        return new Builder(url);
    }

    @Override
    public Optional<LogState> state() {
        return awaitCommit(0, Duration.ZERO);
    }

    @Override
    public Optional<LogState> awaitCommit(long commit, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        Optional<LogState> state;
        Duration left = timeout;
        do {
            state = fetch(commit, millis(left, FIRST_WAIT));
            left = deadline.left();
        } while (state.map(LogState::commit).orElse(0L) == commit && left.compareTo(Duration.ofMillis(1)) > 0);
        return state;
    }

    @Override
    public FrameCursor frames(int group, SeekTarget target) {
        return new RemoteCursor(this, transport, group, out -> {
            out.writeBoolean(false);
            out.writeVarint(target.transaction());
            out.writeVarint(target.index());
            out.writeSigned(target.time());
        });
    }

    @Override
    public FrameCursor frames(int group, FramePlace place) {
        return new RemoteCursor(this, transport, group, RemoteCursor.at(place));
    }

    /** Claims a consumer name. If two machines use the same name, the later consumer fences the earlier one. */
    @Override
    public ConsumerHold hold(String name) {
        ConsumerHold here = local.hold(name);
        long owner = new SecureRandom().nextLong();
        Function<String, String> exchange = checkpoint -> transport
                .call("hold", out -> {
                    out.writeText(name);
                    out.writeLong(owner);
                    out.writeText(checkpoint);
                })
                .readText();
        return new ConsumerHold() {
            private boolean taken;

            @Override
            public Optional<Checkpoint> checkpoint() {
                taken = true;
                return Optional.of(exchange.apply(""))
                        .filter(text -> !text.isEmpty())
                        .map(Checkpoint::parse);
            }

            @Override
            public void store(Checkpoint checkpoint) {
                if (!taken) {
                    checkpoint();
                }
                String unused = exchange.apply(checkpoint.toString());
            }

            @Override
            public void close() {
                here.close();
            }
        };
    }

    @Override
    public boolean awaitCaughtUp(Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        // Each call sends a new barrier, so the waits grow until one outlasts the logger's lag.
        for (Duration limit = FIRST_WAIT; ; limit = limit.toHours() < 1 ? limit.multipliedBy(2) : limit) {
            long wait = millis(deadline.left(), limit);
            ByteReader in = transport.call("catchup", wait, out -> out.writeVarint(wait));
            boolean running = in.readBoolean();
            if (!running || in.readBoolean()) {
                return running;
            } else if (wait < limit.toMillis()) {
                throw new RetryableException("The logger behind " + this + " has not caught up after " + timeout);
            }
        }
    }

    @Override
    public Path directory() {
        return local.directory();
    }

    @Override
    public Path instanceDirectory(String name) {
        return local.instanceDirectory(name);
    }

    @Override
    public void requestLoad(LoadRequest request) {
        transport.call("load", request::writeTo);
    }

    @Override
    public String toString() {
        return transport.toString();
    }

    /** Returns a state that is at least as recent as any returned so far. */
    LogState lastSeen() {
        Seen known = seen.get();
        return known != null
                ? known.state()
                : state().orElseThrow(() -> new WakelineException("There is no log at " + this + " yet"));
    }

    private static long millis(Duration left, Duration limit) {
        return Math.max(0, (left.compareTo(limit) < 0 ? left : limit).toMillis());
    }

    private Optional<LogState> fetch(long commit, long waitMillis) {
        Seen known = seen.get();
        ByteReader in = transport.call("state", out -> {
            out.writeVarint(commit);
            out.writeVarint(waitMillis);
            out.writeLong(known == null ? 0 : known.manifest());
        });
        if (!in.readBoolean()) {
            return Optional.empty();
        }
        LogId id = new LogId(in.readLong());
        long number = in.readVarint();
        long last = in.readVarint();
        Instant newest = Instant.ofEpochSecond(in.readSigned(), in.readVarint());
        byte[] manifest = in.readSized();
        Seen now = manifest.length > 0 || known == null
                ? new Seen(LogStateCodec.decode(id, number, last, newest, manifest), ByteReader.longAt(manifest, 0))
                : new Seen(known.state().at(id, number, last, newest), known.manifest());
        // Another thread may have stored a newer answer already. If none has, keep this one even if the log went
        // backwards.
        seen.updateAndGet(current ->
                current == null || current.equals(known) || current.state().commit() < number ? now : current);
        return Optional.of(now.state());
    }

    /** Configures a remote log. The listener's token is required. */
    public static final class Builder {
        private final String url;
        private String token = "";
        private Path directory = Path.of("data");
        private @Nullable SSLContext tls;
        private Duration patience = Duration.ofMinutes(1);

        private Builder(String url) {
            this.url = url;
        }

        /** Sets the listener's token. Required. */
        public Builder token(String secret) {
            token = secret;
            return this;
        }

        /**
         * Sets the local directory where named consumers keep their lock, schemas and run log; {@code data} by default.
         */
        public Builder directory(Path local) {
            directory = local;
            return this;
        }

        /**
         * Sets the TLS context that decides which certificates to trust. By default, the JDK's certificate authorities
         * are trusted. The host name is always verified.
         */
        public Builder tls(SSLContext trust) {
            tls = trust;
            return this;
        }

        /**
         * Sets how long a failing call to the listener is retried before it throws a {@link RetryableException}, one
         * minute by default. Closing a consumer may take that long.
         */
        public Builder patience(Duration time) {
            patience = time;
            return this;
        }

        /** Validates the settings and returns the log. Does not connect to the listener. */
        public ChangeLog build() {
            List<String> problems = new ArrayList<>(Protocol.tokenProblems(token));
            if (!url.matches(
                    "(https://([\\w.-]+|\\[[\\p{XDigit}:]+])|http://(localhost|127(\\.\\d+){3}|\\[::1]))(:\\d{1,5})?/?")) {
                problems.add("The listener's URL must look like https://host:7480. Plain http is only for loopback");
            }
            ConfigurationException.throwIfAny(problems);
            return new RemoteLog(new Transport(URI.create(url), token, tls, patience), directory);
        }
    }
}
