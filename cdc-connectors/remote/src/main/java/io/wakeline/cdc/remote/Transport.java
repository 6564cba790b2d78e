package io.wakeline.cdc.remote;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Makes the calls of the {@link Protocol}, and retries a call whose connection fails or whose answer is corrupt. */
final class Transport {
    private static final int TIMEOUT_MILLIS = 30_000;
    private static final long LONGEST_PAUSE_MILLIS = 1000;

    /** The listener's answer that retention has deleted what was asked for. */
    static final class Deleted extends GapException {
        Deleted(String message) {
            super(message);
        }
    }

    private final URI address;
    private final String token;
    private final @Nullable SSLSocketFactory sockets;
    private final Duration patience;

    Transport(URI address, String token, @Nullable SSLContext tls, Duration patience) {
        this.address = address;
        this.token = token;
        this.sockets = tls == null ? null : tls.getSocketFactory();
        this.patience = patience;
    }

    ByteReader call(String name, Consumer<ByteWriter> request) {
        return call(name, 0, request);
    }

    /** Makes a call for which the listener may wait up to {@code waitMillis} before it answers. */
    ByteReader call(String name, long waitMillis, Consumer<ByteWriter> request) {
        byte[] body = Checksummed.wrap(request);
        Deadline giveUp = Deadline.after(patience);
        for (long pause = 1; ; pause = Math.min(4 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                return outcome(exchange(name, (int) waitMillis, body));
            } catch (IOException failure) {
                if (failure instanceof SSLPeerUnverifiedException
                        || failure.getCause() instanceof CertificateException) {
                    throw WakelineException.cannot("trust the listener at " + address, failure);
                } else if (giveUp.passed() || Thread.currentThread().isInterrupted()) {
                    throw new RetryableException(
                            "The listener at " + address + " is out of reach: " + failure + ".", failure);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
            }
        }
    }

    private ByteReader exchange(String name, int waitMillis, byte[] body) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)
                address.resolve(Protocol.PREFIX + name).toURL().openConnection();
        if (sockets != null && connection instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(sockets);
        }
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS + waitMillis);
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Authorization", "Bearer " + token);
        connection.setDoOutput(true);
        connection.getOutputStream().write(body);
        int status = connection.getResponseCode();
        if (status != HttpURLConnection.HTTP_OK) {
            connection.disconnect();
            if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
                throw new WakelineException("The listener at " + address + " does not accept this token");
            } else if (status == HttpURLConnection.HTTP_NOT_FOUND) {
                throw new WakelineException("The listener at " + address + " does not know the call " + name
                        + ". Upgrade it to this client's release");
            }
            throw new IOException("it answered " + status);
        }
        try (InputStream in = connection.getInputStream()) {
            return Checksummed.unwrap(in.readAllBytes())
                    .orElseThrow(() -> new IOException("the checksum of its answer is wrong"));
        }
    }

    private static ByteReader outcome(ByteReader answer) {
        int outcome = answer.readByte();
        if (outcome == Protocol.DONE) {
            return answer;
        }
        String message = answer.readText();
        throw switch (outcome) {
            case Protocol.GAP -> new GapException(message);
            case Protocol.DELETED -> new Deleted(message);
            case Protocol.DAMAGE ->
                new LogDamageException(answer.readText(), answer.readVarint(), "reported by the listener");
            default -> new WakelineException(message);
        };
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
